import { useState } from 'react';
import { FormDialog, openDialog } from './dialog';
import { Field } from './form';
import { Input } from './inputs';
import { useSubmit } from './submit';
import { words } from './words';

interface RenameProps {
  name: string;
  hint?: string;
  save: (name: string) => Promise<unknown>;
  onClose: () => void;
}

function RenameDialog({ name, hint, save, onClose }: RenameProps) {
  const [typed, setTyped] = useState(name);
  const rename = useSubmit(() => save(typed), onClose);
  return (
    <FormDialog
      title={words.rename}
      onClose={onClose}
      action={rename}
      onSubmit={rename.mutate}
      submitLabel={words.rename}
    >
      <Field label={words.name} name="name" hint={hint}>
        <Input value={typed} onChange={setTyped} />
      </Field>
    </FormDialog>
  );
}

export const askNewName = (name: string, save: RenameProps['save'], hint?: string): void =>
  openDialog((close) => <RenameDialog name={name} hint={hint} save={save} onClose={close} />);
