import { DEEPEST_TOKEN, markdownTokens, typedNameFinder } from '@retinue/formats/markdown';
import { ImageOffIcon } from 'lucide-react';
import type { MarkedToken, Token as MarkdownToken } from 'marked';
import { createContext, Fragment, memo, useContext, type ReactNode } from 'react';
import { t } from './text';

const decoder = document.createElement('textarea');

/** Only a lone entity is ever parsed, so no markup is. */
const decoded = (text: string): string =>
  text.replaceAll(/&#?\w{1,32};/g, (entity) => {
    decoder.innerHTML = entity;
    return decoder.value;
  });

function ExternalLink({ href, children }: { href: string; children: ReactNode }) {
  // A relative link is to a file on the agent's machine, and would lead to no page here.
  if (!/^(https?|mailto):/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener" className="link">
      {children}
    </a>
  );
}

const Mention = ({ children }: { children: ReactNode }) => (
  <span className="rounded bg-accent/10 px-1 font-medium text-accent">{children}</span>
);

/** These are the typed names that the server took for mentions. */
const MentionedNames = createContext<string[] | undefined>(undefined);

function Prose({ text }: { text: string }) {
  const names = useContext(MentionedNames);
  const found = names?.length ? typedNameFinder(names)(text) : [];
  return (
    <>
      {found.map(({ start, end }, index) => (
        <Fragment key={start}>
          {decoded(text.slice(found[index - 1]?.end ?? 0, start))}
          <Mention>{text.slice(start, end)}</Mention>
        </Fragment>
      ))}
      {decoded(text.slice(found.at(-1)?.end ?? 0))}
    </>
  );
}

/** Builds elements, never HTML: markup in the text stays text. */
function draw(token: MarkedToken, depth: number): ReactNode {
  if (depth > DEEPEST_TOKEN) return token.raw;
  const inside = ({ tokens }: { tokens?: MarkdownToken[] }) => drawAll(tokens ?? [], depth + 1);
  switch (token.type) {
    case 'text':
      return token.tokens ? (
        inside(token)
      ) : token.text.includes('@') ? (
        <Prose text={token.text} />
      ) : (
        decoded(token.text)
      );
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p>{token.text}</p> : token.text;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'paragraph':
      return <p>{inside(token)}</p>;
    case 'heading':
      return token.depth < 3 ? <h3>{inside(token)}</h3> : <h4>{inside(token)}</h4>;
    case 'strong':
    case 'em':
    case 'del':
    case 'blockquote':
      return <token.type>{inside(token)}</token.type>;
    case 'br':
    case 'hr':
      return <token.type />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return (
        <pre>
          <code>{token.text}</code>
        </pre>
      );
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{drawAll(token.items, depth)}</ol>
      ) : (
        <ul>{drawAll(token.items, depth)}</ul>
      );
    case 'list_item':
      return <li>{inside(token)}</li>;
    case 'table':
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell, column) => (
                <th key={column} style={{ textAlign: cell.align ?? undefined }}>
                  {inside(cell)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column} style={{ textAlign: cell.align ?? undefined }}>
                    {inside(cell)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case 'link':
      if (token.href.startsWith('mention://'))
        return (
          <Mention>
            <MentionedNames value={undefined}>{inside(token)}</MentionedNames>
          </Mention>
        );
      return <ExternalLink href={decoded(token.href)}>{inside(token)}</ExternalLink>;
    case 'image':
      // Loading it would tell its server whatever the agent had put in the address.
      return (
        <ExternalLink href={decoded(token.href)}>
          <ImageOffIcon className="mr-1 inline align-text-bottom" />
          {token.text ? `${t.image}: ${token.text}` : t.image}
        </ExternalLink>
      );
    case 'space':
    case 'def':
      return null;
  }
}

const drawAll = (tokens: MarkdownToken[], depth: number): ReactNode =>
  tokens.map((token, index) => <Fragment key={index}>{draw(token as MarkedToken, depth)}</Fragment>);

export const Markdown = memo(({ text, names }: { text: string; names?: string[] }) => {
  const tokens = markdownTokens(text);
  return (
    <div className="prose empty:hidden">
      {tokens ? (
        <MentionedNames value={names}>{drawAll(tokens, 0)}</MentionedNames>
      ) : (
        <div className="whitespace-pre-wrap">{text}</div>
      )}
    </div>
  );
});
