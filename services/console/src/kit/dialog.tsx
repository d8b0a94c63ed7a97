import { clsx } from 'clsx';
import { XIcon } from 'lucide-react';
import { Dialog as DialogPrimitive } from 'radix-ui';
import { Suspense, useEffect, useState, type ReactNode } from 'react';
import { createStore } from '../store';
import { Button, IconButton } from './button';
import { Form, FormError, type Submission } from './form';
import { FieldContext } from './inputs';
import { Loading } from './states';
import { t } from './text';
import { words } from './words';

interface OverlayProps {
  title: string;
  onClose: () => void;
  /** A click beside it leaves it open, so that nothing typed is lost. */
  holdsInput?: boolean;
  className: string;
  children: ReactNode;
}

/** A menu is gone by the time that its dialog closes, so its button stands for it here. */
let lastFocused: HTMLElement | null = null;
addEventListener('focusin', ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const buttonId = target.closest('[role=menu]')?.getAttribute('aria-labelledby');
  lastFocused = buttonId ? document.getElementById(buttonId) : target;
});

/** Open for as long as it is drawn. Radix's own backdrop is not used, as it adds a style that the CSP refuses. */
export function Overlay({ title, onClose, holdsInput, className, children }: OverlayProps) {
  const [opener] = useState(lastFocused);
  return (
    <DialogPrimitive.Root open onOpenChange={onClose}>
      <DialogPrimitive.Portal>
        <div className="fixed inset-0 z-50 bg-scrim" />
        <DialogPrimitive.Content
          aria-describedby={undefined}
          className={clsx('fixed', className)}
          onInteractOutside={(event) => holdsInput && event.preventDefault()}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (document.activeElement !== document.body) return;
            (opener?.isConnected ? opener : document.querySelector('main'))?.focus({ preventScroll: true });
          }}
        >
          <DialogPrimitive.Title className="sr-only">{title}</DialogPrimitive.Title>
          <FieldContext value={{}}>{children}</FieldContext>
        </DialogPrimitive.Content>
      </DialogPrimitive.Portal>
    </DialogPrimitive.Root>
  );
}

interface DialogProps {
  title: string;
  description?: ReactNode;
  onClose: () => void;
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({ title, description, onClose, wide, children }: DialogProps) {
  return (
    <Overlay
      title={title}
      onClose={onClose}
      holdsInput
      className={clsx(
        'floating inset-x-3 top-[8dvh] mx-auto flex max-h-[86dvh] flex-col gap-4 overflow-y-auto p-5',
        wide ? 'max-w-2xl' : 'max-w-md',
      )}
    >
      <div className="pr-8">
        <p aria-hidden className="text-[0.9375rem] font-semibold wrap-anywhere">
          {title}
        </p>
        {description && <p className="mt-1 text-muted">{description}</p>}
      </div>
      <Suspense fallback={<Loading rows={3} />}>{children}</Suspense>
      <IconButton icon={XIcon} label={words.close} onClick={onClose} className="absolute top-3.5 right-3.5" />
    </Overlay>
  );
}

type FormDialogProps = DialogProps & {
  action: Submission;
  onSubmit: () => void;
  submitLabel: string;
  danger?: boolean;
};

/** Closing it, or the tab, asks first while it holds input that has not been taken. */
export function FormDialog({ action, onSubmit, submitLabel, danger, children, ...dialog }: FormDialogProps) {
  const [input, setInput] = useState<'unsent' | 'sent'>();
  const isDirty = input === 'unsent' || (input === 'sent' && action.error !== null);
  const send = () => {
    setInput(input && 'sent');
    onSubmit();
  };
  useEffect(() => {
    const ask = (event: Event) => isDirty && event.preventDefault();
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, [isDirty]);
  const close = async () => {
    // What is on its way may yet be refused. The tab is not held for it, as some submissions lead to another site.
    const couldBeLost = isDirty || (input && action.isPending);
    if (!couldBeLost || (await confirmed({ title: t.leaveTitle, body: t.leaveBody, action: t.discard })))
      dialog.onClose();
  };
  return (
    <Dialog {...dialog} onClose={() => void close()}>
      <Form action={action} onSubmit={send} onChange={() => setInput('unsent')}>
        {children}
        <FormError />
        <div className="flex justify-end gap-2">
          <Button onClick={dialog.onClose}>{words.cancel}</Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={action.isPending}>
            {submitLabel}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

const opened = createStore<((close: () => void) => ReactNode)[]>([]);

/** Opens a dialog above the page, where it outlives the row or menu that asked for it. */
export function openDialog(draw: (close: () => void) => ReactNode): void {
  opened.set([...opened.get(), draw]);
}

export function OpenDialogs() {
  return opened
    .useValue()
    .map((draw, index) => (
      <Suspense key={index}>{draw(() => opened.set(opened.get().filter((other) => other !== draw)))}</Suspense>
    ));
}

export interface Confirmation {
  title: string;
  body: string;
  action: string;
}

export const confirmed = ({ title, body, action }: Confirmation): Promise<boolean> =>
  new Promise((resolve) =>
    openDialog((close) => {
      const answer = (isConfirmed: boolean) => {
        close();
        resolve(isConfirmed);
      };
      return (
        <Dialog title={title} description={body} onClose={() => answer(false)}>
          <div className="flex justify-end gap-2">
            <Button onClick={() => answer(false)}>{words.cancel}</Button>
            <Button variant="danger" onClick={() => answer(true)}>
              {action}
            </Button>
          </div>
        </Dialog>
      );
    }),
  );
