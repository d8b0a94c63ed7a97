/** What a run may push. */
import { isSpellingOf } from './branch.js';

export interface PushRules {
  /** The conversation's own. */
  branch: string;
  /** The owner's `--allow-push`. */
  patterns: string[];
}

export interface RefUpdate {
  name: string;
  from: string;
  to: string;
}

/** These open a merge request or skip a pipeline. Others can make a server merge, and so change any branch. */
const HARMLESS_OPTIONS =
  /^(ci\.skip|skip-ci|topic|merge_request\.(create|target|title|description|draft|(un)?label|(un)?assign|milestone|remove_source_branch))(=|$)/;

/** Git gives the characters that are left out here a meaning in a refspec. */
const REF_NAME = /^refs\/(?!.*(\.\.|@\{))[^\p{Cc} ~^:?*[\\]+$/u;

export const isNothing = (id: string): boolean => /^0+$/.test(id);

/** A `*` stands for any characters, slashes too. Each part is taken at its first place, so no name can make this slow. */
function matches(pattern: string, name: string): boolean {
  const [first, ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return name === pattern;
  if (!name.startsWith(first!)) return false;
  let at = first!.length;
  for (const part of parts) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.slice(at).endsWith(last);
}

/** A pattern is for branches unless it starts with `refs/`. */
export const isAllowed = ({ patterns }: PushRules, name: string): boolean =>
  patterns.some((pattern) => matches(pattern.startsWith('refs/') ? pattern : `refs/heads/${pattern}`, name));

export const isOwn = ({ branch }: PushRules, name: string): boolean => isSpellingOf(branch, name);

export function refusalOfRef(rules: PushRules, name: string, isDeletion = false): string | undefined {
  if (!REF_NAME.test(name)) return 'The sandbox refused a push to a name that is not that of a ref.';
  if (isAllowed(rules, name) || (isOwn(rules, name) && !isDeletion)) return undefined;
  const short = name.replace(/^refs\/heads\//, '').slice(0, 255);
  return `The sandbox refused ${isDeletion ? 'to delete' : 'a push to'} ${short}: a run may only push its own branch, ${rules.branch}. The machine's owner can allow it by starting the daemon with --allow-push ${short}.`;
}

export function refusalOfOption(option: string): string | undefined {
  if (HARMLESS_OPTIONS.test(option)) return undefined;
  return `The sandbox refused the push option "${option.split('=')[0]!.slice(0, 100)}", because a server may change other branches for one.`;
}
