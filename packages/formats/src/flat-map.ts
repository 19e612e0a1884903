/** `list.flatMap(map)`. The built-in is so slow that it would be a large part of rendering a message. */
export function flatMap<In, Out>(list: readonly In[], map: (each: In, index: number) => readonly Out[]): Out[] {
  const all: Out[] = [];
  for (let index = 0; index < list.length; index++) for (const each of map(list[index] as In, index)) all.push(each);
  return all;
}
