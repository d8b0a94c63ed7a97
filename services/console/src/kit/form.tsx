import { clsx } from 'clsx';
import { createContext, useContext, useEffect, useId, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { Notice } from './badge';
import { FieldContext } from './inputs';
import { messageOf, problemsOf } from './problems';

interface FormState {
  error: Error | null;
  /** The names of its fields, each of which shows its own problem. */
  names: string[];
  setNames: (change: (names: string[]) => string[]) => void;
}

const FormContext = createContext<FormState>({ error: null, names: [], setNames: () => undefined });

export const useProblem = (name?: string, label?: string): string | undefined =>
  problemsOf(useContext(FormContext).error)
    .find(({ field }) => field === name)
    ?.text(label);

/** Brings the first complaint into view, clear of any bar that sticks to the edge, and the cursor to its field. */
function showRefusal(form: HTMLFormElement): void {
  const complaint = form.querySelector('[role=alert]');
  const group = complaint?.closest('[data-field]');
  const control =
    form.querySelector<HTMLElement>('[aria-invalid=true]') ??
    group?.querySelector<HTMLElement>('input, textarea, select, button');
  control?.focus({ preventScroll: true });
  complaint?.scrollIntoView({ block: group ? 'center' : 'nearest' });
}

export interface Submission {
  error: Error | null;
  isPending: boolean;
}

/** Shows each of the server's complaints at its field. Ctrl-Enter submits from anywhere in it. */
export function Form({
  action,
  onSubmit,
  onChange,
  className,
  children,
}: {
  action: Submission;
  onSubmit: () => void;
  onChange?: () => void;
  className?: string;
  children: ReactNode;
}) {
  const [names, setNames] = useState<string[]>([]);
  const form = useRef<HTMLFormElement>(null);
  const { error } = action;
  useEffect(() => {
    if (error && form.current) showRefusal(form.current);
  }, [error]);
  return (
    <form
      ref={form}
      onChange={onChange}
      className={clsx('flex min-w-0 flex-col gap-4', className)}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes an event out of a dialog to the form that opened it.
        event.stopPropagation();
        if (!action.isPending) onSubmit();
      }}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || !(event.metaKey || event.ctrlKey)) return;
        event.preventDefault();
        event.stopPropagation();
        event.currentTarget.requestSubmit();
      }}
    >
      <FormContext value={{ error, names, setNames }}>{children}</FormContext>
    </form>
  );
}

/** Whatever went wrong that no field shows. */
export function FormError() {
  const { error, names } = useContext(FormContext);
  const problems = problemsOf(error);
  const unshown = problems.filter(({ field }) => !names.includes(field));
  if (!error || (problems.length > 0 && unshown.length === 0)) return null;
  return <Notice tone="danger">{unshown.map(({ text }) => text()).join(' ') || messageOf(error)}</Notice>;
}

interface FieldProps {
  label: string;
  /** As the API calls it. */
  name?: string;
  hint?: ReactNode;
  /** It holds several controls, which have labels of their own. */
  group?: boolean;
  aside?: ReactNode;
  children: ReactNode;
}

export function Field({ label, name, hint, group, aside, children }: FieldProps) {
  const id = useId();
  const { setNames } = useContext(FormContext);
  const problem = useProblem(name, label);
  useLayoutEffect(() => {
    if (!name) return undefined;
    setNames((names) => [...names, name]);
    return () => setNames((names) => names.filter((other) => other !== name));
  }, [name, setNames]);
  const note = problem ?? hint;
  const described = { 'aria-describedby': note ? `${id}-note` : undefined };
  const Label = group ? 'span' : 'label';
  return (
    <div
      data-field
      className="flex min-w-0 flex-col gap-1.5"
      {...(group && { role: 'group', 'aria-label': label, ...described })}
    >
      <div className="flex items-center justify-between gap-2">
        <Label htmlFor={group ? undefined : id} className="font-medium">
          {label}
        </Label>
        {aside && <span className="text-xs text-muted">{aside}</span>}
      </div>
      <FieldContext value={group ? {} : { id, ...described, 'aria-invalid': problem !== undefined }}>
        {children}
      </FieldContext>
      {note && (
        <p
          id={`${id}-note`}
          role={problem && 'alert'}
          className={clsx('text-xs wrap-anywhere', problem ? 'text-danger' : 'text-muted')}
        >
          {note}
        </p>
      )}
    </div>
  );
}
