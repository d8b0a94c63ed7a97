import { InstructionsField } from '../agent-fields/identity';
import { Column } from '../kit';
import { SettingsForm, useSettings } from './settings-form';

export function InstructionsTab() {
  const edits = useSettings('instructions');
  return (
    <Column>
      <SettingsForm edits={edits}>
        <InstructionsField rows={18} {...edits.bind('instructions')} />
      </SettingsForm>
    </Column>
  );
}
