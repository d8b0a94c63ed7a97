/** A repository's refs, as `git ls-remote --symref` prints them. */

export interface Listing {
  /** Each name's object, in the order given. An annotated tag is followed by its name with `^{}`, for its commit. */
  refs: Map<string, string>;
  /** The branch that HEAD names. */
  head?: string;
}

export function listingIn(output: string): Listing {
  const refs = new Map([...output.matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(([, id, name]) => [name!, id!]));
  return { refs, head: /^ref: (refs\/heads\/.+)\tHEAD$/m.exec(output)?.[1] };
}

/** The cache holds these. Others, such as pull requests, are fetched when somebody asks for one. */
export const isMirrored = (name: string): boolean => /^refs\/(heads|tags)\//.test(name);

export const mirroredIn = ({ refs }: Listing): [string, string][] => [...refs].filter(([name]) => isMirrored(name));

export const objectFormatOf = ({ refs }: Listing): 'sha1' | 'sha256' =>
  refs.values().next().value?.length === 64 ? 'sha256' : 'sha1';
