import type { AssigneeType } from '@retinue/contracts';
import { UUID } from '@retinue/contracts';

export interface Mentions {
  /** Each is listed once, in the order in which they were written. */
  named: { type: AssigneeType; id: string }[];
  everyone: boolean;
}

/** Only a link's target is read, so a name in its label can hold anything. */
const MENTION = new RegExp(`\\]\\(mention://(agent|member|squad)/(${UUID})\\)`, 'gi');
const EVERYONE = /\]\(mention:\/\/all\/all\)|(?:^|\s)@all(?![\w@/-]|\.\w)/i;

function withoutFences(markdown: string): string {
  let fence: string | undefined;
  const lines = markdown.split(/\r\n?|\n/).map((line) => {
    const [, marks = '', rest = ''] = /^[ \t]*(`{3,}|~{3,})([^]*)$/.exec(line) ?? [];
    if (fence) {
      if (marks.startsWith(fence) && !rest.trim()) fence = undefined;
      return '';
    }
    if (!marks || (marks.startsWith('`') && rest.includes('`'))) return line;
    fence = marks;
    return '';
  });
  return lines.join('\n');
}

/** A run of backticks opens code only if one of the same length follows in its paragraph. */
function withoutSpans(paragraph: string): string {
  const parts = paragraph.split(/(`+)/);
  const lastAt = new Map(parts.map((part, index) => [part, index]));
  let open: string | undefined;
  const prose = parts.map((part, index) => {
    if (open) {
      if (part === open) open = undefined;
      return '';
    }
    if (index % 2 === 1 && lastAt.get(part)! > index) open = part;
    return part;
  });
  return prose.join('');
}

/** A mention that is shown as code, and not as a link, is an example and mentions nobody. */
export function mentionsIn(markdown: string): Mentions {
  const prose = withoutFences(markdown)
    .split(/\n[ \t]*\n/)
    .map(withoutSpans)
    .join('\n');
  const found = [...prose.matchAll(MENTION)].map(([, type, id]) => ({
    type: type!.toLowerCase() as AssigneeType,
    id: id!.toLowerCase(),
  }));
  return {
    named: [...new Map(found.map((mention) => [mention.type + mention.id, mention])).values()],
    everyone: EVERYONE.test(prose),
  };
}

export const isNote = (markdown: string): boolean => /^\/note(\s|$)/i.test(markdown.trimStart());
