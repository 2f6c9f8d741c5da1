(* Prints every name in this OCaml's library, one to a line: its module, its kind and itself. *)

open Types

let say path kind name = Printf.printf "%s %s %s\n" path kind name

let declaration path name decl =
  say path "type" (Printf.sprintf "%s/%d" name decl.type_arity);
  match decl.type_kind with
  | Type_variant (cases, _) -> List.iter (fun c -> say path "constructor" (Ident.name c.cd_id)) cases
  | Type_record (fields, _) -> List.iter (fun f -> say path "field" (Ident.name f.ld_id)) fields
  | _ -> ()

let shape env mty = Mtype.scrape env (Env.scrape_alias env mty)

let rec members env path mty =
  match shape env mty with
  | Mty_signature items -> List.iter (item (Env.add_signature items env) path) items
  | Mty_functor (_, result) -> members env path result
  | _ -> ()

and inner env path kind id mty =
  let name = Ident.name id in
  say path kind name;
  members env (if path = "Stdlib" then name else path ^ "." ^ name) mty

and item env path = function
  | Sig_value (id, _, _) -> say path "val" (Ident.name id)
  | Sig_type (id, decl, _, _) -> declaration path (Ident.name id) decl
  | Sig_typext (id, _, _, _) -> say path "constructor" (Ident.name id)
  | Sig_module (id, _, { md_type; _ }, _, _) ->
      let kind = match shape env md_type with Mty_functor _ -> "functor" | _ -> "module" in
      inner env path kind id md_type
  | Sig_modtype (id, { mtd_type = Some mty; _ }, _) -> inner env path "signature" id mty
  | _ -> ()

let () =
  Clflags.include_dirs := [ "+unix"; "+str"; "+threads" ];
  Compmisc.init_path ();
  let env = Compmisc.initial_env () in
  Env.fold_types (fun name _ decl () -> declaration "Stdlib" name decl) None env ();
  let unit name = Mty_alias (Path.Pident (Ident.create_persistent name)) in
  members env "Stdlib" (unit "Stdlib");
  let others = [ "Str"; "Thread"; "Unix"; "UnixLabels" ] in
  (* These are members of Stdlib from 5.0 on. *)
  let threads = if Sys.ocaml_version < "5" then [ "Condition"; "Mutex"; "Semaphore" ] else [] in
  List.iter (fun name -> members env name (unit name)) (others @ threads)
