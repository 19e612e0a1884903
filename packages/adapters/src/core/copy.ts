/** A copy with these changes. Unlike a spread, it keeps the class, the accessors and the non-enumerable symbols. */
export function copyWith<T extends object>(original: T, changes: object): T {
  return Object.create(Object.getPrototypeOf(original), {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(changes),
  });
}

const copyable = new WeakMap<object, boolean>();

/** Whether this prototype's methods work on a copy. Private members, native or compiled, cannot be copied. */
function isCopyable(prototype: object | null): boolean {
  if (!prototype) return true;
  const known =
    copyable.get(prototype) ??
    (!/\.#\w|PrivateField|__private|_class_private/.test(String(prototype.constructor)) &&
      isCopyable(Object.getPrototypeOf(prototype)));
  copyable.set(prototype, known);
  return known;
}

/** A copy of a caller's model with these fields, or the model itself if a copy would not work. */
export function withFields<T extends object>(model: T, fields: object): T {
  return isCopyable(Object.getPrototypeOf(model)) ? copyWith(model, fields) : model;
}
