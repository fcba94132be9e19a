/** Written at build time by scripts/build/built-in-types.ts. */
declare module 'virtual:built-in-types' {
  const table: import('./built-in-schemas').BuiltInTypes;
  export default table;
}
