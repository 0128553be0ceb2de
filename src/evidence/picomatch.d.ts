// picomatch ships no types. This is the part that ralph uses.
declare module "picomatch" {
  function picomatch(globs: string[], options: { dot: boolean }): (path: string) => boolean;
  export = picomatch;
}
