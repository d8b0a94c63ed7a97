import { useSearch } from '@tanstack/react-router';
import { useEffect } from 'react';
import { IdentityFields } from '../agent-fields/identity';
import { useAgent } from '../agents/agent';
import { api } from '../api';
import { ChatComposer } from '../chat/composer';
import { ChatWelcome } from '../chat/welcome';
import { act, base64Of, Section } from '../kit';
import { SettingsForm, useSettings } from './settings-form';
import { t } from './text';

export function GeneralSection() {
  const { id: agent_id } = useAgent();
  const { focus } = useSearch({ from: '/agents/$agentId/settings' });
  const edits = useSettings('avatar_url', 'name', 'description', 'conversation_starters');
  const { values, bind, reset } = edits;
  const upload = (file: File) =>
    act(async () => {
      await api.setAgentAvatar({ agent_id, content: await base64Of(file, 5) });
      reset({ avatar_url: values.avatar_url });
    });
  useEffect(() => {
    if (focus) document.querySelector<HTMLElement>('[data-starters] :is(input, button)')?.focus();
  }, [focus]);
  return (
    <Section title={t.general} hint={t.generalHint}>
      <div className="grid items-start gap-8 xl:grid-cols-2">
        <SettingsForm edits={edits}>
          <IdentityFields bind={bind} onUpload={upload} />
        </SettingsForm>
        <figure className="sticky top-0 min-w-0">
          <figcaption className="mb-1.5 text-muted">{t.preview}</figcaption>
          <div inert className="flex min-h-96 flex-col rounded-lg border bg-subtle">
            <ChatWelcome agent={values} onStarter={() => undefined} />
            <ChatComposer
              to={values.name}
              value=""
              onChange={() => undefined}
              onSend={() => Promise.resolve()}
              autoFocus={false}
            />
          </div>
        </figure>
      </div>
    </Section>
  );
}
