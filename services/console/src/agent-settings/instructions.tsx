import { InstructionsField } from '../agent-fields/identity';
import { Column } from '../kit';
import { SettingsForm, useSettings } from './settings-form';

export function InstructionsTab() {
  const form = useSettings('instructions');
  return (
    <Column>
      <SettingsForm {...form}>
        <InstructionsField rows={18} {...form.edits.bind('instructions')} />
      </SettingsForm>
    </Column>
  );
}
