let people = ref 1
let share x = x / !people

let pause work =
  people := 2;
  work ();
  people := 1
