import { useAgent } from '../agents/agent';
import { read, useData } from '../api';
import { asNumbers, asTyped } from '../budgets/amounts';
import { LimitFields, MONTHLY_LIMITS, ThisMonth } from '../budgets/limits';
import { t } from '../budgets/text';
import { Section, useEdits } from '../kit';
import { SettingsForm } from './settings-form';

const LIMITS = ['run_tokens', 'run_usd', ...MONTHLY_LIMITS] as const;

export function BudgetSection() {
  const { id, budget } = useAgent();
  const { spent } = useData(read('getAgentSpending', { agent_id: id }));
  const edits = useEdits(asTyped(LIMITS, budget));
  return (
    <Section title={t.budget} hint={t.agentHint}>
      <ThisMonth spent={spent} budget={budget} />
      <SettingsForm edits={edits} request={{ budget: asNumbers(LIMITS, edits.values) }}>
        <LimitFields names={LIMITS} bind={edits.bind} />
      </SettingsForm>
    </Section>
  );
}
