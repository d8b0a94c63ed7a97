import type { ReactNode } from 'react';
import { openDialog } from './dialog';
import { messageOf } from './problems';
import { toast } from './toasts';

/** Opens a dialog whose code is loaded on demand. It does not use `lazy`, as React holds back what follows a fallback for 300 ms. */
export function openLoaded<Module>(
  loading: Promise<Module>,
  draw: (module: Module, close: () => void) => ReactNode,
): void {
  loading.then(
    (module) => openDialog((close) => draw(module, close)),
    (error: Error) => toast(messageOf(error), 'danger'),
  );
}
