import { useId } from 'react';
import { settingNames } from '../agent-fields/names';
import { useAgent, useRuntime } from '../agents/agent';
import { Card, Field, Notice, OptionRow, Section, Textarea, Titled, useEdits } from '../kit';
import { heldBy } from '../sandbox/guarantees';
import { useRequirement } from '../sandbox/reach';
import { t as sandboxText } from '../sandbox/text';
import { SettingsForm } from './settings-form';
import { t } from './text';

export function NetworkSection() {
  const agent = useAgent();
  const runtime = useRuntime(agent.runtime_id);
  const requirement = useRequirement(runtime?.metadata.sandbox);
  const group = useId();
  const edits = useEdits({ network: agent.network, hosts: agent.allowed_hosts.join('\n') });
  const { network, hosts } = edits.changes;
  const isRestricted = requirement !== undefined || edits.values.network === 'restricted';
  return (
    <Section title={settingNames.network} hint={t.networkHint}>
      <SettingsForm edits={edits} request={{ network, allowed_hosts: hosts?.split(/[\s,]+/).filter(Boolean) }}>
        <div role="radiogroup" aria-label={settingNames.network}>
          <Card>
            {(['internet', 'restricted'] as const).map((value) => (
              <OptionRow
                key={value}
                type="radio"
                name={group}
                checked={value === edits.values.network}
                onChange={() => edits.set({ network: value })}
              >
                <Titled title={t[value]} detail={sandboxText[value]} />
              </OptionRow>
            ))}
          </Card>
        </div>
        {requirement && <Notice>{requirement}</Notice>}
        {runtime && !heldBy(runtime).includes('network') && (
          <Notice tone="warning">{isRestricted ? sandboxText.cannotRestrict : sandboxText.networkOpen}</Notice>
        )}
        <Field label={settingNames.allowed_hosts} name="allowed_hosts" hint={t.hostsHint}>
          <Textarea mono rows={5} placeholder={'docs.example.com\n*.example.org:8443'} {...edits.bind('hosts')} />
        </Field>
      </SettingsForm>
    </Section>
  );
}
