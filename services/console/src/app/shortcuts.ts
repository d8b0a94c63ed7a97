import { useNavigate } from '@tanstack/react-router';
import { useEffect } from 'react';
import { openNewIssue } from '../issues/open-new-issue';
import { DESTINATIONS } from '../navigation/pages';
import { openPalette } from './palette';

const CHORD_MS = 1_500;

function moveAmongRows(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main a.row')];
  rows[Math.max(0, rows.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
}

const KEYS: Record<string, () => void> = {
  c: () => openNewIssue(),
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
  '/': () => (document.querySelector<HTMLElement>('main [type=search]') ?? { focus: openPalette }).focus(),
};

export function useShortcuts(): void {
  const navigate = useNavigate();
  useEffect(() => {
    let chordAt = -Infinity;
    function onKeyDown(event: globalThis.KeyboardEvent): void {
      const { key, metaKey, ctrlKey, altKey, timeStamp } = event;
      if (document.querySelector('[role=dialog], [role=menu]')) return;
      const isTyping = (event.target as Element).closest('input, textarea, select');
      const destination = timeStamp - chordAt < CHORD_MS && DESTINATIONS.find((place) => place.key === key);
      const plain = destination ? () => void navigate({ to: destination.to }) : KEYS[key];
      const action = metaKey || ctrlKey ? key === 'k' && openPalette : !isTyping && !altKey && plain;
      chordAt = key === 'g' && !isTyping ? timeStamp : -Infinity;
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [navigate]);
}
