import { hasCode } from '@retinue/contracts/errors';
import { useBlocker } from '@tanstack/react-router';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { refreshAll, unsavedForms } from '../api';
import { Notice } from './badge';
import { Button } from './button';
import { Copyable } from './copy';
import { confirmed, FormDialog } from './dialog';
import { Form, FormError } from './form';
import { useSubmit } from './submit';
import { t } from './text';
import { toast } from './toasts';
import { words } from './words';

/** The props of a control for one value. */
export interface Bound<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

export interface Edits<Values> {
  saved: Values;
  values: Values;
  /** Only what differs from the saved values. */
  changes: Partial<Values>;
  isDirty: boolean;
  set: (patch: Partial<Values>) => void;
  bind: <Key extends keyof Values>(key: Key) => Bound<Values[Key]>;
  /** Forgets all edits, or just those that were sent, which keeps what has been typed since. */
  reset: (sent?: Partial<Values>) => void;
}

function differences<Values extends object>(edited: Partial<Values>, from: Partial<Values>): Partial<Values> {
  const differs = ([key, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(from[key as keyof Values]);
  return Object.fromEntries(Object.entries(edited).filter(differs)) as Partial<Values>;
}

/** Edits lie over the saved values, so a field that the person has not touched follows changes made elsewhere. */
export function useEdits<Values extends object>(saved: Values): Edits<Values> {
  const [edited, setEdited] = useState<Partial<Values>>({});
  const values = { ...saved, ...edited };
  const changes = differences(edited, saved);
  const set = (patch: Partial<Values>) => setEdited((earlier) => ({ ...earlier, ...patch }));
  return {
    saved,
    values,
    changes,
    isDirty: Object.keys(changes).length > 0,
    set,
    bind: (key) => ({ value: values[key], onChange: (value) => set({ [key]: value } as unknown as Partial<Values>) }),
    reset: (sent) => setEdited((earlier) => (sent ? differences(earlier, sent) : {})),
  };
}

/** Asks before unsaved work is left behind, unless a navigation says `ignoreBlocker`. */
export function LeaveGuard({
  when,
  withinPage,
  isSending,
}: {
  when: boolean;
  withinPage?: boolean;
  isSending?: boolean;
}) {
  useEffect(() => {
    if (!when) return undefined;
    unsavedForms.set(unsavedForms.get() + 1);
    return () => unsavedForms.set(unsavedForms.get() - 1);
  }, [when]);
  useBlocker({
    disabled: !when || isSending,
    shouldBlockFn: async ({ current, next }) =>
      (withinPage || current.pathname !== next.pathname) &&
      !(await confirmed({ title: t.leaveTitle, body: t.leaveBody, action: t.discard })),
  });
  return null;
}

interface EditFormProps<Values> {
  edits: Edits<Values>;
  save: (changes: Partial<Values>) => Promise<unknown>;
  /** Why the caller cannot change it, if they cannot. */
  refusal?: string | false;
  children: ReactNode;
}

/** Shows the text that someone else has saved in the fields that are being edited here. */
export function ChangedMeanwhile({ texts, children }: { texts: unknown[]; children?: ReactNode }) {
  if (texts.length === 0) return null;
  return (
    <Notice tone="warning">
      <details>
        <summary className="cursor-pointer">{words.otherVersion}</summary>
        <div className="mt-2 flex max-h-64 flex-col gap-2 overflow-y-auto">
          {texts.map((text, index) => (
            <Copyable key={index} text={typeof text === 'string' ? text : JSON.stringify(text, null, 2)} />
          ))}
        </div>
      </details>
      {children}
    </Notice>
  );
}

/**
 * Saves edits without replacing anybody's change unseen. The first save over such a change is refused, and the edits
 * stay. `save` sends the revision of `edits.saved` as its base, so the server refuses for a change that has yet to show.
 */
function useGuardedSave<Values extends object>(
  edits: Edits<Values>,
  save: (changes: Partial<Values>) => Promise<unknown>,
  onSaved: () => void,
) {
  const { saved, isDirty, changes, reset } = edits;
  /** This holds the saved values that the edits were made over, and whether a save over newer ones has been refused. */
  const [base, setBase] = useState<{ values: Values; isWarned?: boolean }>();
  if (base ? !isDirty : isDirty) setBase(isDirty ? { values: saved } : undefined);
  const clashes = Object.entries(differences(saved, base?.values ?? saved)).filter(([name]) => name in changes);

  function refuse(): never {
    setBase((earlier) => earlier && { ...earlier, isWarned: true });
    throw new Error(words.stale);
  }
  async function saveUnlessStale(sent: Partial<Values>): Promise<void> {
    if (clashes.length > 0 && !base?.isWarned) refuse();
    try {
      await save(sent);
    } catch (error) {
      if (!hasCode(error, 'revision_stale')) throw error;
      await refreshAll();
      refuse();
    }
  }
  const submit = useSubmit(saveUnlessStale, (_, sent) => {
    reset(sent);
    setBase(undefined);
    onSaved();
  });
  // An edit that was typed and then undone would otherwise hide a later change from elsewhere.
  const isSettled = !isDirty && !submit.isPending;
  const forgetUndone = useEffectEvent(() => isSettled && reset());
  useEffect(() => void forgetUndone(), [isSettled]);
  // While a save is on its way, what has changed meanwhile may be that save itself.
  const theirs = submit.isPending ? [] : clashes.flatMap(([, value]): unknown[] => (value === null ? [] : [value]));
  return { submit, theirs };
}

/** This is `EditForm` as a dialog, which closes once it has saved. */
export function EditDialog<Values extends object>({
  edits,
  save,
  title,
  onClose,
  children,
}: Omit<EditFormProps<Values>, 'refusal'> & { title: string; onClose: () => void }) {
  const { submit, theirs } = useGuardedSave(edits, save, onClose);
  return (
    <FormDialog
      wide
      title={title}
      onClose={onClose}
      action={submit}
      onSubmit={() => (edits.isDirty ? submit.mutate(edits.changes) : onClose())}
      submitLabel={words.save}
    >
      {children}
      <ChangedMeanwhile texts={theirs} />
    </FormDialog>
  );
}

/** A form over something that is saved. */
export function EditForm<Values extends object>({ edits, save, refusal, children }: EditFormProps<Values>) {
  const { isDirty, changes, reset } = edits;
  const { submit, theirs } = useGuardedSave(edits, save, () => toast(words.saved));
  const discard = () => {
    reset();
    submit.reset();
  };
  return (
    <Form action={submit} onSubmit={() => isDirty && submit.mutate(changes)}>
      <fieldset disabled={Boolean(refusal)} className="flex min-w-0 flex-col gap-4">
        {children}
      </fieldset>
      {refusal ? (
        <Notice>{refusal}</Notice>
      ) : (
        <div className="sticky bottom-0 flex flex-col gap-3 border-t bg-surface py-3">
          <LeaveGuard when={isDirty} withinPage />
          <ChangedMeanwhile texts={theirs} />
          <FormError />
          <div className="flex items-center justify-end gap-2">
            {isDirty && <span className="mr-auto text-muted">{t.unsaved}</span>}
            {isDirty && (
              <Button variant="ghost" onClick={discard}>
                {t.discard}
              </Button>
            )}
            <Button type="submit" variant="primary" disabled={!isDirty} busy={submit.isPending}>
              {words.save}
            </Button>
          </div>
        </div>
      )}
    </Form>
  );
}
