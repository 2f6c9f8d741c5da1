let value o = if Option.is_some o then Option.get o else 0
