// picomatch ships no types. This is the part that ralph uses.
declare module "picomatch" {
  export default function picomatch(globs: string[], options: { dot: boolean }): (path: string) => boolean;
}
