import { CopyIcon } from 'lucide-react';
import { useRef } from 'react';
import { Button, IconButton } from './button';
import { Dialog, openDialog } from './dialog';
import { t } from './text';
import { toast } from './toasts';
import { words } from './words';

/** Plain HTTP has no clipboard API, except on loopback. The text is then left selected. */
async function copyText(element: HTMLElement): Promise<void> {
  getSelection()?.selectAllChildren(element);
  await navigator.clipboard.writeText(element.textContent);
  toast(words.copied);
}

export function Copyable({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);
  return (
    <div className="flex items-start gap-2 rounded-md border bg-subtle py-1 pr-1 pl-3">
      <code ref={code} className="min-w-0 flex-1 py-1.5 font-mono text-xs/5 whitespace-pre-wrap wrap-anywhere">
        {text}
      </code>
      <IconButton
        icon={CopyIcon}
        label={words.copy}
        onClick={() => void copyText(code.current!).catch(() => undefined)}
      />
    </div>
  );
}

export function showOnce(title: string, secret: string, hint = ''): void {
  openDialog((close) => (
    <Dialog title={title} description={`${hint} ${t.shownOnce}`} onClose={close}>
      <Copyable text={secret} />
      <Button variant="primary" className="self-end" onClick={close}>
        {words.done}
      </Button>
    </Dialog>
  ));
}
