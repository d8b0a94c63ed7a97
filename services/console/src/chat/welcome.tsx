import type { ReactNode } from 'react';
import type { Identity } from '../agent-fields/identity';
import { Avatar } from '../kit';
import { DEFAULT_STARTERS } from './default-starters';
import { t } from './text';

/** What a new chat shows. The preview in an agent's settings is this too. */
export function ChatWelcome({
  agent,
  onStarter,
  children,
}: {
  agent: Identity;
  onStarter: (prompt: string) => void;
  children?: ReactNode;
}) {
  const { name, description, avatar_url, conversation_starters } = agent;
  const starters = conversation_starters.filter(({ label }) => label.trim());
  return (
    <div className="mx-auto flex min-h-0 w-full max-w-3xl flex-1 flex-col overflow-y-auto px-4 pt-6 pb-1 sm:px-8">
      <div className="m-auto flex max-w-sm flex-col items-center gap-1 pb-6 text-center wrap-anywhere">
        <Avatar name={name} url={avatar_url} size="lg" />
        <h2 className="mt-2 text-base font-semibold">{name}</h2>
        <p className="text-muted">{description}</p>
      </div>
      <div role="group" aria-label={t.starters} className="flex flex-wrap items-center gap-2">
        {(starters.length > 0 ? starters : DEFAULT_STARTERS).map(({ label, prompt }, index) => (
          <button
            key={index}
            type="button"
            title={prompt}
            onClick={() => onStarter(prompt)}
            className="max-w-full truncate rounded-full border border-outline bg-surface px-3 py-1 hover:bg-hover"
          >
            {label}
          </button>
        ))}
        {children}
      </div>
    </div>
  );
}
