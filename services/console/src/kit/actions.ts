import { refreshAll } from '../api';
import { confirmed, type Confirmation } from './dialog';
import { messageOf } from './problems';
import { toast } from './toasts';

/** A change that has no form, such as a menu's. A failure is a toast. */
export function act(change: () => Promise<unknown>, ask?: Confirmation): void {
  void (async () => {
    if (ask && !(await confirmed(ask))) return;
    await change().catch((error: Error) => toast(messageOf(error), 'danger'));
    await refreshAll();
  })();
}
