(* Prints the compiler's .cmt and .cmi files as JSON. It decides nothing: reader/ gives the meaning.

   Each path on the input ends with a zero byte, and gets one line of output. A node is an array that starts
   with its kind, an option is an array of at most one item, and a string has one character for each byte.
   exporter.py keeps the lines between #if and #end that fit the version of OCaml. *)

open Asttypes
open Typedtree

#if < 5.4
module Data_types = Types
#end

type json = S of string | I of int | L of json list

let rec is_plain text i =
  i < 0 || match text.[i] with
    | '"' | '\\' -> false
    | ' ' .. '~' -> is_plain text (i - 1)
    | _ -> false

let rec print out = function
  | I n when 0 <= n && n <= 9 -> Buffer.add_char out (Char.unsafe_chr (48 + n))
  | I n -> Buffer.add_string out (string_of_int n)
  | S text ->
    let add c =
      if is_plain (String.make 1 c) 0 then Buffer.add_char out c else Printf.bprintf out "\\u%04x" (Char.code c)
    in
    Buffer.add_char out '"';
    if is_plain text (String.length text - 1) then Buffer.add_string out text else String.iter add text;
    Buffer.add_char out '"'
  | L [] -> Buffer.add_string out "[]"
  | L items -> print_items out '[' items

and print_items out before = function
  | [] -> Buffer.add_char out ']'
  | item :: rest -> Buffer.add_char out before; print out item; print_items out ',' rest

let node kind parts = L (S kind :: parts)
let list f items = L (List.rev (List.rev_map f items))
let option f item = list f (Option.to_list item)
let flag b = I (Bool.to_int b)
let string s = S s
let label = function Nolabel -> S "" | Labelled l -> S ("~" ^ l) | Optional l -> S ("?" ^ l)

let files : (string, int) Hashtbl.t = Hashtbl.create 8

let loc Location.{ loc_start = a; loc_end = b; loc_ghost } =
  let file = match Hashtbl.find files a.pos_fname with
    | index -> index
    | exception Not_found -> Hashtbl.add files a.pos_fname (Hashtbl.length files); Hashtbl.length files - 1
  in
  let length = if a.pos_fname = b.pos_fname && a.pos_cnum < b.pos_cnum then b.pos_cnum - a.pos_cnum else 0 in
  L [ I file; I a.pos_lnum; I (a.pos_cnum - a.pos_bol); I a.pos_cnum; I length; flag loc_ghost ]

(* NAME#STAMP, where a compilation unit has the stamp "unit" and a predefined name "predef". *)
let ident id =
  if Ident.persistent id then S (Ident.name id ^ "#unit")
  else if Ident.is_predef id then S (Ident.name id ^ "#predef")
  else
    let name = Bytes.of_string (Ident.unique_name id) in
    Bytes.set name (String.length (Ident.name id)) '#';
    S (Bytes.to_string name)

let rec path : Path.t -> json = function
  | Pident id -> ident id
  | Pdot (p, name) -> node "dot" [ path p; S name ]
  | Papply (f, x) -> node "apply" [ path f; path x ]
#if >= 5.1
  | Pextra_ty (p, _) -> node "dot" [ path p; S "" ] (* an inline record, which has no name *)
#end

(* Types *)

#if < 4.14
let desc t = (Btype.repr t).desc
let id t = (Btype.repr t).id
let iter_inside f t = Btype.iter_type_expr f (Btype.repr t)
let row r = let r = Btype.row_repr r in r.row_fields, r.row_closed
let row_field f = match Btype.row_field_repr f with
  | Rpresent arg -> Some (true, arg)
  | Reither (_, args, _, _) -> Some (false, List.nth_opt args 0)
  | Rabsent -> None
let is_public kind = Btype.field_kind_repr kind = Fpresent
#end
#if >= 4.14
let desc = Types.get_desc
let id = Types.get_id
let iter_inside = Btype.iter_type_expr
let row r = Types.row_fields r, Types.row_closed r
let row_field f = match Types.row_field_repr f with
  | Rpresent arg -> Some (true, arg)
  | Reither (_, args, _) -> Some (false, List.nth_opt args 0)
  | Rabsent -> None
let is_public kind = Types.field_kind_repr kind = Fpublic
#end

(* The types in an object, each once. *)
let parts t =
  let seen = Hashtbl.create 16 and found = ref [] in
  let rec visit t =
    if not (Hashtbl.mem seen (id t)) then begin
      Hashtbl.add seen (id t) ();
      match desc t with
      | Tvar _ | Tconstr _ | Tpackage _ -> found := t :: !found
      | _ -> iter_inside visit t
    end
  in
  visit t; !found

let methods type_ t =
  let public (name, kind, t) = if is_public kind then Some (L [ S name; type_ t ]) else None in
  match desc t with
  | Tobject (fields, _) -> L [ L (List.filter_map public (fst (Ctype.flatten_fields fields))) ]
  | _ -> L []

(* [params] are those of a declaration, which a constraint may have made into any types.
   Only the outermost object comes with its methods, since objects may share much. *)
let rec type_within ?(nested = false) params around t =
  let inner = type_within ~nested params (id t :: around) in
  match desc t with
  | Tvar name | Tunivar name -> node "var" [ I (id t); option string name ]
  | _ when List.mem (id t) params -> node "var" [ I (id t); L [] ]
  | _ when List.mem (id t) around -> node "cycle" []
  | Tarrow (l, param, result, _) -> node "arrow" [ label l; inner param; inner result ]
  | Ttuple items -> node "tuple" [ list inner items ]
  | Tconstr (p, args, _) -> node "name" [ path p; list inner args ]
  | Tobject _ | Tfield _ | Tnil ->
    let inner = type_within ~nested:true params (id t :: around) in
    node "object" [ list inner (parts t); if nested then L [] else methods inner t ]
  | Tpoly (body, vars) -> node "forall" [ list inner vars; inner body ]
  | Tpackage (p, fields) -> node "package" [ path p; list (fun (_, t) -> inner t) fields ]
  | Tvariant r ->
    let fields, closed = row r in
    let tag (name, f) =
      Option.map (fun (present, arg) -> L [ S name; flag present; option inner arg ]) (row_field f)
    in
    node "row" [ L (List.filter_map tag fields); flag closed ]
  | Tlink _ | Tsubst _ -> assert false

let type_ = type_within [] []

let rec class_type ?(is_virtual = false) : Types.class_type -> json = function
  | Cty_constr (_, _, t) -> class_type ~is_virtual t
  | Cty_arrow (l, param, result) -> node "arrow" [ label l; type_ param; class_type ~is_virtual result ]
  | Cty_signature s ->
    let variables = List.map (fun (_, (_, _, t)) -> t) (Types.Vars.bindings s.csig_vars) in
#if >= 4.14
    let variables = variables @ List.map (fun (_, (_, _, t)) -> t) (Types.Meths.bindings s.csig_meths) in
#end
    let public = methods (type_within ~nested:true [] [ id s.csig_self ]) s.csig_self in
    let parts = list (type_within ~nested:true [] []) (s.csig_self :: variables) in
    node "class" [ parts; if is_virtual then L [] else public ]

(* Declarations and signatures *)

let field type_ (f : Types.label_declaration) =
  L [ loc f.ld_loc; S (Ident.name f.ld_id); flag (f.ld_mutable = Mutable); type_ f.ld_type ]

let arguments type_ : Types.constructor_arguments -> json = function
  | Cstr_tuple args -> node "tuple" [ list type_ args ]
  | Cstr_record fields -> node "record" [ list (field type_) fields ]

let type_declaration name (d : Types.type_declaration) =
  let type_ = type_within (List.map id d.type_params) [] in
  let param t variance =
    let co, contra = Types.Variance.get_upper variance in
    L [ I (id t); type_ t; flag co; flag contra ]
  in
  let constructor (c : Types.constructor_declaration) =
    L [ loc c.cd_loc; S (Ident.name c.cd_id); arguments type_ c.cd_args; option type_ c.cd_res ]
  in
  let kind = match d.type_kind with
    | Type_record (fields, _) -> node "record" [ list (field type_) fields ]
    | Type_variant (cases, _) -> node "variant" [ list constructor cases ]
    | Type_open -> node "open" []
    | _ -> node "abstract" []
  in
  let params = L (List.map2 param d.type_params d.type_variance) in
  let is_private = d.type_private = Private in
  L [ loc d.type_loc; ident name; params; option type_ d.type_manifest; kind; flag is_private ]

let extension name (e : Types.extension_constructor) rebound =
  let extended = node "name" [ path e.ext_type_path; list type_ e.ext_type_params ] in
  let result = Option.fold ~none:extended ~some:type_ e.ext_ret_type in
  node "extension" [ loc e.ext_loc; ident name; arguments type_ e.ext_args; result; option path rebound ]

let value name (v : Types.value_description) =
  let primitive = match v.val_kind with
    | Val_prim p -> [ L [ S p.prim_name; S p.prim_native_name; flag p.prim_alloc ] ]
    | _ -> []
  in
  node "val" [ loc v.val_loc; ident name; type_ v.val_type; L primitive ]

let recursion : Types.rec_status -> json = function Trec_not -> I 0 | Trec_first -> I 1 | Trec_next -> I 2

let rec module_type : Types.module_type -> json = function
  | Mty_ident p -> node "name" [ path p ]
  | Mty_alias p -> node "alias" [ path p ]
  | Mty_signature items -> node "signature" [ list signature_item items ]
  | Mty_functor (Unit, result) -> node "functor" [ L []; L []; module_type result ]
  | Mty_functor (Named (x, t), result) ->
    node "functor" [ option ident x; L [ module_type t ]; module_type result ]

and signature_item : Types.signature_item -> json = function
  | Sig_value (x, v, _) -> value x v
  | Sig_type (x, d, status, _) -> node "type" [ type_declaration x d; recursion status ]
  | Sig_typext (x, e, _, _) -> extension x e None
  | Sig_module (x, _, d, status, _) ->
    node "module" [ loc d.md_loc; ident x; module_type d.md_type; recursion status ]
  | Sig_modtype (x, d, _) -> node "module type" [ loc d.mtd_loc; ident x; option module_type d.mtd_type ]
  | Sig_class (x, c, _, _) ->
    node "class" [ loc c.cty_loc; ident x; class_type ~is_virtual:(Option.is_none c.cty_new) c.cty_type ]
  | Sig_class_type _ -> node "nothing" []

let bound signature =
  let kind : Types.signature_item -> string = function
    | Sig_value _ -> "val" | Sig_type _ -> "type" | Sig_typext _ -> "extension" | Sig_module _ -> "module"
    | Sig_modtype _ -> "module type" | Sig_class _ -> "class" | Sig_class_type _ -> "nothing"
  in
  list (fun item -> L [ S (kind item); ident (Types.signature_item_id item) ]) signature

(* Patterns and expressions *)

let constant = function
  | Const_int n -> [ S "int"; I n ]
  | Const_char c -> [ S "char"; I (Char.code c) ]
  | Const_string (s, _, _) -> [ S "string"; S s ]
  | Const_float text -> [ S "float"; S text ]
  | Const_int32 n -> [ S "int32"; S (Int32.to_string n) ]
  | Const_int64 n -> [ S "int64"; S (Int64.to_string n) ]
  | Const_nativeint n -> [ S "nativeint"; S (Nativeint.to_string n) ]

let owner t = match desc t with Tconstr (p, _, _) -> path p | _ -> assert false

let constructor (c : Data_types.constructor_description) = match c.cstr_tag with
  | Cstr_extension (p, _) -> node "extension" [ path p; flag c.cstr_generalized ]
  | _ -> node "constructor" [ S c.cstr_name; owner c.cstr_res; flag c.cstr_generalized ]

let record_label (l : Data_types.label_description) = match l.lbl_repres with
  | Record_inlined _ | Record_extension _ | Record_unboxed true -> L [ S l.lbl_name; L [] ]
  | _ -> L [ S l.lbl_name; L [ owner l.lbl_res ] ]

let is_cons (c : Data_types.constructor_description) =
  c.cstr_name = "::" && owner c.cstr_res = path Predef.path_list

(* A part whose type may be needed: that of a GADT's argument, or of what an object yields. *)
let rec typed_pattern p = node "with type" [ loc p.pat_loc; pattern p; type_ p.pat_type ]

and pattern : type k. k general_pattern -> json = fun p ->
  let at kind parts = node kind (loc p.pat_loc :: parts) in
  let plain = match p.pat_desc with
    | Tpat_any -> at "any" []
#if < 5.2
    | Tpat_var (x, _) -> at "variable" [ ident x ]
    | Tpat_alias (inner, x, _) -> at "alias" [ pattern inner; ident x ]
#end
#if >= 5.2
    | Tpat_var (x, _, _) -> at "variable" [ ident x ]
    | Tpat_alias (inner, x, _, _) -> at "alias" [ pattern inner; ident x ]
#end
    | Tpat_constant c -> at "constant" (constant c)
    | Tpat_tuple items -> at "tuple" [ list pattern items ]
    | Tpat_construct (_, c, args, _) ->
      let arg = if c.cstr_generalized && Option.is_none c.cstr_inlined then typed_pattern else pattern in
      at "construct" [ constructor c; list arg args ]
    | Tpat_variant (tag, arg, _) -> at "tag" [ S tag; option pattern arg ]
    | Tpat_record (fields, _) ->
      let part (_, (l : Data_types.label_description), p) = match l.lbl_repres with
        | Record_regular | Record_float -> L [ record_label l; pattern p ]
        | _ -> L [ record_label l; typed_pattern p ]
      in
      at "record" [ list part fields ]
    | Tpat_array items -> at "array" [ list pattern items ]
    | Tpat_lazy inner -> at "lazy" [ pattern inner ]
    | Tpat_value inner -> pattern (inner :> pattern)
    | Tpat_exception inner -> at "exception" [ pattern inner ]
    | Tpat_or (a, b, _) -> at "or" [ pattern a; pattern b ]
  in
  let extra (extra, where, _) inner = match extra with
    | Tpat_constraint t -> node "typed" [ loc where; inner; type_ t.ctyp_type ]
    | Tpat_type _ | Tpat_open _ | Tpat_unpack -> inner
  in
  List.fold_right extra p.pat_extra plain

(* The modules that were added to an environment by the file itself, latest first. *)
let rec local_modules : Env.summary -> (Ident.t * Types.module_type) list = function
  | Env_module (rest, x, _, d) -> (x, d.md_type) :: local_modules rest
  | Env_value (rest, _, _) | Env_type (rest, _, _) | Env_extension (rest, _, _) | Env_modtype (rest, _, _)
  | Env_class (rest, _, _) | Env_cltype (rest, _, _) | Env_open (rest, _) | Env_constraints (rest, _)
  | Env_copy_types rest | Env_functor_arg (rest, _) | Env_value_unbound (rest, _, _)
  | Env_module_unbound (rest, _, _) -> local_modules rest
  | _ -> []

(* From 5.1 on, `(module M)` binds a module, whose type is only in the environment of what follows. *)
let unpacked : type k. k general_pattern -> Env.t -> json = fun p env ->
  let unpacks : type k. k general_pattern -> bool = fun p ->
    List.exists (fun (extra, _, _) -> extra == Tpat_unpack) p.pat_extra
  in
  let is_bound (x, _) = List.exists (Ident.same x) (pat_bound_idents p) in
  let modules = if exists_general_pattern { f = unpacks } p then local_modules (Env.summary env) else [] in
  list (fun (x, t) -> L [ ident x; module_type t ]) (List.rev (List.filter is_bound modules))

(* Types come with a match only if it tests a GADT or a polymorphic variant. *)
let needs_types patterns =
  let needs : type k. k general_pattern -> bool = fun p -> match p.pat_desc with
    | Tpat_construct (_, c, _, _) -> c.cstr_generalized
    | Tpat_variant _ -> true
    | _ -> false
  in
  List.exists (exists_general_pattern { f = needs }) patterns

let patterns_of arms = List.map (fun c -> c.c_lhs) arms

let rec expression e = List.fold_right extra e.exp_extra (plain_expression e)

and extra (extra, where, _) inner = match extra with
  | Texp_constraint t -> node "typed" [ loc where; inner; type_ t.ctyp_type ]
  | Texp_coerce (_, t) -> node "coerce" [ loc where; inner; type_ t.ctyp_type ]
  | Texp_newtype name -> node "newtype" [ loc where; S name; inner ]
  | Texp_poly _ -> inner

and plain_expression e =
  let at kind parts = node kind (loc e.exp_loc :: parts) and own () = type_ e.exp_type in
  let function_ patterns parts =
    if needs_types patterns then at "with type" [ at "function" parts; own () ] else at "function" parts
  in
  let match_ x arms partial effects =
    let types = if needs_types (patterns_of arms) then [ x; (List.hd arms).c_rhs ] else [] in
    at "match" [ expression x; cases arms partial; effects; list (fun e -> type_ e.exp_type) types ]
  in
  match e.exp_desc with
  | Texp_ident (p, _, _) -> at "variable" [ path p ]
  | Texp_constant c -> at "constant" (constant c)
  | Texp_let _ | Texp_sequence _ | Texp_letmodule _ | Texp_letexception _ | Texp_open _ ->
    at "block" (block [] e)
#if < 5.2
  | Texp_function { arg_label; cases = arms; partial; _ } ->
    function_ (patterns_of arms) [ L []; node "cases" [ loc e.exp_loc; label arg_label; cases arms partial ] ]
#end
#if >= 5.2
  | Texp_function (params, body) ->
    let env, last, body = match body with
      | Tfunction_body e -> e.exp_env, [], expression e
      | Tfunction_cases { cases = arms; partial; loc = where; exp_extra; _ } ->
        let inner = node "cases" [ loc where; S ""; cases arms partial ] in
        let annotated = Option.fold ~none:inner ~some:(fun x -> extra (x, where, []) inner) exp_extra in
        (List.hd arms).c_rhs.exp_env, patterns_of arms, annotated
    in
    let parts p = match p.fp_kind with
      | Tparam_pat matched -> matched, None
      | Tparam_optional_default (matched, default) -> matched, Some default
    in
    let param p =
      let matched, default = parts p in
      L [ label p.fp_arg_label; pattern matched; option expression default; flag (p.fp_partial = Total);
          unpacked matched env; list (fun name -> L [ loc name.loc; S name.txt ]) p.fp_newtypes ]
    in
    function_ (List.map (fun p -> fst (parts p)) params @ last) [ list param params; body ]
#end
  | Texp_apply (f, args) ->
    let omitted = List.exists (fun (_, arg) -> Option.is_none arg) args in
    at "apply" [ expression f; list argument args; option type_ (if omitted then Some f.exp_type else None) ]
#if < 5.3
  | Texp_match (x, arms, partial) -> match_ x arms partial (L [])
  | Texp_try (x, arms) -> at "try" [ expression x; list case arms; L [] ]
#end
#if >= 5.3
  | Texp_match (x, arms, effects, partial) -> match_ x arms partial (list effect_case effects)
  | Texp_try (x, arms, effects) -> at "try" [ expression x; list case arms; list effect_case effects ]
#end
  | Texp_tuple items -> at "tuple" [ list expression items ]
  | Texp_construct (_, c, _) when is_cons c -> at "list" (elements [] e)
  | Texp_construct (_, c, args) -> at "construct" [ constructor c; list expression args ]
  | Texp_variant (tag, arg) -> at "tag" [ S tag; option expression arg ]
  | Texp_record { fields; extended_expression; _ } ->
    let given = function l, Overridden (_, e) -> Some (L [ record_label l; expression e ]) | _ -> None in
    at "record" [ L (List.filter_map given (Array.to_list fields)); option expression extended_expression ]
  | Texp_field (r, _, ({ lbl_repres = Record_regular | Record_float; _ } as l)) ->
    at "field" [ expression r; record_label l ]
  | Texp_field (r, _, l) -> at "with type" [ at "field" [ expression r; record_label l ]; own () ]
  | Texp_setfield (r, _, l, x) -> at "set field" [ expression r; record_label l; expression x ]
  | Texp_array items -> at "array" [ list expression items ]
  | Texp_ifthenelse (c, a, b) -> at "if" [ expression c; expression a; option expression b ]
  | Texp_while (c, body) -> at "while" [ expression c; expression body ]
  | Texp_for (i, p, a, b, way, body) ->
    let index = option ident (if p.ppat_desc = Ppat_any then None else Some i) in
    at "for" [ loc p.ppat_loc; index; expression a; expression b; flag (way = Upto); expression body ]
#if < 5.1
  | Texp_assert c -> at "assert" [ expression c ]
#end
#if >= 5.1
  | Texp_assert (c, _) -> at "assert" [ expression c ]
#end
  | Texp_lazy x -> at "lazy" [ expression x ]
  | Texp_letop { let_; ands; body; partial; _ } ->
    let operator b = L [ loc b.bop_op_name.loc; path b.bop_op_path; loc b.bop_loc; expression b.bop_exp ] in
    at "let operator" [ list operator (let_ :: ands); cases [ body ] partial ]
  | Texp_unreachable -> at "unreachable" []
  | Texp_extension_constructor _ -> at "extension constructor" []
  | Texp_pack m -> at "pack" [ module_expr m; module_type m.mod_type; own () ]
  | Texp_object (body, _) -> at "object" [ class_structure body; own () ]
  | Texp_new (p, _, _) -> at "new" [ path p ]
  | Texp_instvar (self, x, _) -> at "instance variable" [ path self; path x; own () ]
  | Texp_setinstvar (self, x, _, v) ->
    at "set instance variable" [ path self; path x; expression v; type_ v.exp_type ]
  | Texp_override (self, changes) ->
    at "override" [ path self; list (fun (_, name, v) -> L [ S name.txt; expression v ]) changes ]
#if < 4.14
  | Texp_send
      (_, _, Some { exp_desc = Texp_apply ({ exp_desc = Texp_ident (m, _, _); _ }, [ _, Some self ]); _ }) ->
    at "send" [ expression self; path m; own () ]
  | Texp_send (x, Tmeth_name name, _) -> at "send" [ expression x; S name; own () ]
  | Texp_send (x, Tmeth_val m, _) -> at "send" [ expression x; S (Ident.name m); own () ]
#end
#if >= 4.14
  | Texp_send (_, Tmeth_ancestor (m, self)) -> at "send" [ at "variable" [ path self ]; ident m; own () ]
  | Texp_send (x, Tmeth_name name) -> at "send" [ expression x; S name; own () ]
  | Texp_send (x, Tmeth_val m) -> at "send" [ expression x; S (Ident.name m); own () ]
#end

and argument (l, arg) = L [ label l; option expression arg ]

(* Sequences and lists are flat, however long they are. *)
and block before e =
  let step item rest = block (item :: before) rest and here = loc e.exp_loc in
  match e.exp_desc with
  | _ when before <> [] && e.exp_extra <> [] -> [ L (List.rev before); expression e ]
  | Texp_let (r, group, rest) ->
    step (node "let" [ here; flag (r = Recursive); list (binding rest.exp_env) group ]) rest
  | Texp_sequence (first, rest) -> step (node "eval" [ loc first.exp_loc; expression first ]) rest
  | Texp_letmodule (x, _, _, m, rest) -> step (node "module" [ here; option ident x; module_expr m ]) rest
  | Texp_letexception (x, rest) -> step (own_extension x) rest
  | Texp_open (o, rest) -> step (open_ o) rest
  | _ -> [ L (List.rev before); expression e ]

and elements before e = match e.exp_desc with
  | Texp_construct (_, c, [ x; rest ]) when is_cons c && (before = [] || e.exp_extra = []) ->
    elements (expression x :: before) rest
  | _ -> [ L (List.rev before); expression e ]

and binding env b = L [ loc b.vb_loc; pattern b.vb_pat; expression b.vb_expr; unpacked b.vb_pat env ]

and case : type k. k case -> json = fun c ->
  L [ pattern c.c_lhs; option expression c.c_guard; expression c.c_rhs; unpacked c.c_lhs c.c_rhs.exp_env ]

#if >= 5.3
and effect_case c = L [ case c; option ident c.c_cont ]
#end

and cases : type k. k case list -> partial -> json = fun arms partial ->
  L [ list case arms; flag (partial = Total) ]

(* Classes *)

and class_structure s = list class_field s.cstr_fields

and class_field f =
  let at kind parts = node kind (loc f.cf_loc :: parts) in
  match f.cf_desc with
  | Tcf_inherit (_, parent, _, _, methods) ->
    at "inherit" [ class_expr parent; list (fun (name, m) -> L [ S name; ident m ]) methods ]
  | Tcf_val (name, m, _, Tcfk_concrete (_, e), _) ->
    at "val" [ S name.txt; flag (m = Mutable); expression e ]
  | Tcf_method (name, p, Tcfk_concrete (_, e)) -> at "method" [ S name.txt; flag (p = Private); expression e ]
  | Tcf_initializer e -> at "initializer" [ expression e ]
  | Tcf_val _ | Tcf_method _ | Tcf_constraint _ | Tcf_attribute _ -> at "nothing" []

and class_expr c =
  let at kind parts = node kind (loc c.cl_loc :: parts) in
  let captured = list (fun (x, _) -> ident x) in
  match c.cl_desc with
  | Tcl_ident (p, _, _) -> at "name" [ path p ]
  | Tcl_structure s -> at "structure" [ class_structure s ]
  | Tcl_fun (l, p, variables, body, _) ->
    at "fun" [ label l; pattern p; captured variables; class_expr body ]
  | Tcl_apply (f, args) -> at "apply" [ class_expr f; list argument args ]
  | Tcl_let (r, group, variables, body) ->
    at "let" [ flag (r = Recursive); list (binding body.cl_env) group; captured variables; class_expr body ]
#if >= 5.3
  | Tcl_open (_, inner) -> class_expr inner (* a `let` in it counts as an outermost one *)
#end
  | Tcl_constraint (inner, _, _, _, _) | Tcl_open (_, inner) -> at "enclosed" [ class_expr inner ]

(* Modules *)

and module_expr m =
  let at kind parts = node kind (loc m.mod_loc :: parts) in
  match m.mod_desc with
  | Tmod_ident (p, _) -> at "name" [ path p ]
  | Tmod_structure s -> at "structure" [ structure s ]
  | Tmod_functor (Unit, body) -> at "functor" [ L []; L []; module_expr body ]
  | Tmod_functor (Named (x, _, t), body) ->
    at "functor" [ option ident x; L [ module_type t.mty_type ]; module_expr body ]
  | Tmod_apply (f, x, _) -> at "apply" [ module_expr f; L [ module_expr x ] ]
#if >= 5.1
  | Tmod_apply_unit f -> at "apply" [ module_expr f; L [] ]
#end
  | Tmod_constraint (inner, _, Tmodtype_implicit, _) -> module_expr inner
  | Tmod_constraint (inner, _, Tmodtype_explicit t, _) ->
    at "sealed" [ module_expr inner; loc t.mty_loc; module_type t.mty_type ]
  | Tmod_unpack (e, t) -> at "unpack" [ expression e; module_type t ]

and own_extension e =
  extension e.ext_id e.ext_type (match e.ext_kind with Text_rebind (p, _) -> Some p | _ -> None)

and open_ o = node "open" [ loc o.open_loc; module_expr o.open_expr; bound o.open_bound_items ]
and structure s = L (List.concat_map structure_item s.str_items)

and structure_item item =
  let at kind parts = [ node kind (loc item.str_loc :: parts) ] in
  let module_binding b = [ option ident b.mb_id; module_expr b.mb_expr ] in
  match item.str_desc with
  | Tstr_eval (e, _) -> at "eval" [ expression e ]
  | Tstr_value (r, group) ->
    let types = list (fun b -> type_ b.vb_pat.pat_type) group in
    at "let" [ flag (r = Recursive); list (binding Env.empty) group; types ]
  | Tstr_primitive v -> [ value v.val_id v.val_val ]
  | Tstr_type (_, group) -> at "types" [ list (fun d -> type_declaration d.typ_id d.typ_type) group ]
  | Tstr_typext t -> List.map own_extension t.tyext_constructors
  | Tstr_exception t -> [ own_extension t.tyexn_constructor ]
  | Tstr_module b -> at "module" (module_binding b)
  | Tstr_recmodule group -> at "recursive modules" [ list (fun b -> L (module_binding b)) group ]
  | Tstr_modtype d -> at "module type" [ ident d.mtd_id; option (fun t -> module_type t.mty_type) d.mtd_type ]
  | Tstr_open o -> [ open_ o ]
  | Tstr_include i -> at "include" [ module_expr i.incl_mod; bound i.incl_type ]
  | Tstr_class group ->
    let class_ (({ ci_decl = d; _ } as c), _) =
      L [ loc c.ci_loc; ident c.ci_id_class; ident c.ci_id_object; list type_ d.cty_params;
          class_type d.cty_type; option type_ d.cty_new; class_expr c.ci_expr ]
    in
    at "classes" [ list class_ group ]
  | Tstr_class_type group ->
    let class_ (_, _, ({ ci_type_decl = d; _ } as c)) =
      L [ loc c.ci_loc; ident c.ci_id_object; list type_ d.clty_params; class_type d.clty_type ]
    in
    at "class types" [ list class_ group ]
  | Tstr_attribute _ -> []

(* Files *)

let digest = option (fun d -> S (Digest.to_hex d))
let imports = list (fun (name, crc) -> L [ S name; digest crc ])

let implementation (cmt : Cmt_format.cmt_infos) =
#if < 5.2
  let load_path = cmt.cmt_loadpath in
#end
#if >= 5.2
  let load_path = cmt.cmt_loadpath.visible @ cmt.cmt_loadpath.hidden in
#end
  let items = match cmt.cmt_annots with Implementation s -> Some (structure s) | _ -> None in
  [ S cmt.cmt_modname; imports cmt.cmt_imports; option Fun.id items; option string cmt.cmt_sourcefile;
    digest cmt.cmt_source_digest; list string load_path; list string (Array.to_list cmt.cmt_args) ]

let interface (cmi : Cmi_format.cmi_infos) =
  [ S cmi.cmi_name; imports cmi.cmi_crcs; list signature_item cmi.cmi_sign ]

let export file =
  Hashtbl.reset files;
  let parts =
    if Filename.check_suffix file ".cmi" then interface (Cmi_format.read_cmi file)
    else implementation (Cmt_format.read_cmt file)
  in
  let names = List.sort compare (Hashtbl.fold (fun name index all -> (index, name) :: all) files []) in
  node "file" (list (fun (_, name) -> S name) names :: parts)

let explained = function
  | Cmi_format.Error _ | Cmt_format.Error _ -> "another version of OCaml wrote it"
  | error -> Printexc.to_string error

let () =
  Gc.set { (Gc.get ()) with stack_limit = 1 lsl 27; space_overhead = 400 };
  try
    while true do
      let file = Scanf.scanf "%[^\000]%c" (fun path _ -> path) and out = Buffer.create 65536 in
      print out (try export file with error -> node "error" [ S (explained error) ]);
      print_endline (Buffer.contents out)
    done
  with End_of_file -> ()
