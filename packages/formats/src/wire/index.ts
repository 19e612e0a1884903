export * from "./conventions.ts";
export * from "./defects.ts";
export { historyKeyOf, layoutOf } from "./layouts.ts";
export * from "./markers.ts";
export * from "./patch.ts";
export * from "./shapes.ts";
export * from "./steering.ts";
export * from "./unfittable.ts";
export * from "./units.ts";
