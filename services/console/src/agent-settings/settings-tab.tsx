import { accessFromScope } from '@retinue/contracts/draft-settings';
import { useQuery } from '@tanstack/react-query';
import { useSearch } from '@tanstack/react-router';
import { AccessChoice } from '../agent-fields/access';
import { accessOf, settingNames } from '../agent-fields/names';
import { useAgent } from '../agents/agent';
import { can, read } from '../api';
import { AccountsNotice } from '../integrations/accounts-notice';
import { Column, NavLink, Section, useEdits, WithSideNav } from '../kit';
import { BudgetSection } from './budget';
import { ArgumentsSection, ConcurrencySection, RuntimeSection } from './execution';
import { FallbacksSection } from './fallbacks';
import { GeneralSection } from './general';
import { NetworkSection } from './network';
import { NewOwner } from './new-owner';
import { SettingsForm } from './settings-form';
import { t } from './text';
import { VariablesSection } from './variables';

function AccessSection() {
  const agent = useAgent();
  const edits = useEdits(accessOf(agent));
  const assigned = useQuery(read('listAssignedServers', { agent_id: agent.id })).data?.items ?? [];
  return (
    <Section title={settingNames.access} hint={t.accessHint}>
      {can(agent, 'change_owner') && <NewOwner agent={agent} />}
      <SettingsForm
        edits={edits}
        request={accessFromScope(edits.values)}
        refusal={can(agent, 'change_access') ? undefined : t.ownerOnly}
      >
        <AccessChoice
          values={edits.values}
          set={edits.set}
          ownerId={agent.owner_id}
          holdsSecrets={
            agent.has_custom_env || agent.mcp_config_redacted || assigned.some(({ delivery }) => delivery === 'machine')
          }
        />
        {edits.values.permission_scope !== 'private' && <AccountsNotice agentId={agent.id} />}
      </SettingsForm>
    </Section>
  );
}

const SECTIONS = [
  { section: undefined, label: t.general, Content: GeneralSection },
  { section: 'runtime', label: t.runtime, Content: RuntimeSection },
  { section: 'fallbacks', label: settingNames.fallback_runtimes, Content: FallbacksSection },
  { section: 'budget', label: settingNames.budget, Content: BudgetSection },
  { section: 'access', label: settingNames.access, Content: AccessSection },
  { section: 'network', label: settingNames.network, Content: NetworkSection },
  { section: 'concurrency', label: settingNames.max_concurrent_tasks, Content: ConcurrencySection },
  { section: 'variables', label: settingNames.custom_env, Content: VariablesSection },
  { section: 'arguments', label: settingNames.custom_args, Content: ArgumentsSection },
] as const;

export function SettingsTab() {
  const { section: shown } = useSearch({ from: '/agents/$agentId/settings' });
  const { Content } = SECTIONS.find(({ section }) => section === shown)!;
  const links = SECTIONS.map(({ section, label }) => (
    <NavLink
      key={label}
      from="/agents/$agentId/settings"
      search={{ section }}
      activeOptions={{ explicitUndefined: true }}
    >
      {label}
    </NavLink>
  ));
  return (
    <WithSideNav label={t.nav} links={links}>
      <Column wide={!shown}>
        <Content />
      </Column>
    </WithSideNav>
  );
}
