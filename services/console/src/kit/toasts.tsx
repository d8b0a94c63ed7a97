import { createStore } from '../store';
import { Notice } from './badge';

const SHOWN_MS = { success: 2_500, neutral: 10_000, danger: 10_000 };
const toasts = createStore<{ id: number; text: string; tone: keyof typeof SHOWN_MS }[]>([]);
let lastId = 0;

export function toast(text: string, tone: keyof typeof SHOWN_MS = 'success'): void {
  const id = (lastId += 1);
  const others = toasts.get().filter((shown) => shown.text !== text);
  toasts.set([...others.slice(-2), { id, text, tone }]);
  setTimeout(() => toasts.set(toasts.get().filter((shown) => shown.id !== id)), SHOWN_MS[tone]);
}

export function Toasts() {
  return (
    <div
      aria-live="polite"
      className="pointer-events-none fixed inset-x-4 bottom-5 z-60 flex flex-col items-center gap-2"
    >
      {toasts.useValue().map(({ id, text, tone }) => (
        <div key={id} className="floating max-w-md">
          <Notice tone={tone}>{text}</Notice>
        </div>
      ))}
    </div>
  );
}
