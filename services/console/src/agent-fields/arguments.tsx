import { useState } from 'react';
import { Button, Field, ItemsEditor, useProblem, type Bound } from '../kit';
import { t } from './text';

/** A refusal names the argument, as a flag without its value. */
export function ArgumentsField({ header, ...bound }: Bound<string[]> & { header?: string }) {
  const named = useProblem('custom_args')?.split(/[\s,]+/);
  return (
    <Field group label={t.arguments} name="custom_args" aside={header && <code>{header}</code>}>
      <ItemsEditor
        {...bound}
        itemLabel={t.argument}
        addLabel={t.addArgument}
        isInvalid={(item) => named?.includes(item.split('=')[0]!) === true}
      />
    </Field>
  );
}

/** An agent that moves to another tool shows the arguments that it takes along, so that the same change can mend them. */
export function CarriedArguments({ isCarried, ...bound }: Bound<string[]> & { isCarried: boolean }) {
  const isRefused = useProblem('custom_args') !== undefined;
  const [isShown, setShown] = useState(false);
  if ((isCarried || isRefused) && !isShown) setShown(true);
  if (!isShown) return null;
  return (
    <>
      <ArgumentsField {...bound} />
      {bound.value.length > 0 && (
        <Button className="self-start" onClick={() => bound.onChange([])}>
          {t.clearArguments}
        </Button>
      )}
    </>
  );
}
