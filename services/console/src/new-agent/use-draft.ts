import type { AgentDraft, DraftFields } from '@retinue/contracts';
import { hasCode } from '@retinue/contracts/errors';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { api, queryClient, read } from '../api';
import { messageOf, toast, type Edits } from '../kit';
import { isWhole } from './use-starters';

const SAVE_AFTER_MS = 400;

/** A starter that is half written stays in the form until it is whole. */
export const savable = ({ conversation_starters, ...rest }: Partial<DraftFields>): Partial<DraftFields> =>
  conversation_starters?.every(isWhole) ? { ...rest, conversation_starters } : rest;

export const draftQuery = (draft_id: string) => read('getDraft', { draft_id });

export interface Autosave {
  /** Saves at once. */
  save: () => Promise<void>;
  /** These are the saved values of the edited fields, while a save is refused because they changed meanwhile. */
  theirs: unknown[];
  keepMine: () => void;
  takeTheirs: () => void;
}

/**
 * Saves the person's edits to a Builder draft as they type. An edit that has been saved is dropped, so that the field
 * follows the Builder again.
 */
export function useAutosave(draft: AgentDraft | undefined, edits: Edits<DraftFields>): Autosave {
  const { changes, saved, isDirty, reset } = edits;
  const unsaved = savable(changes);
  const [isStale, setStale] = useState(false);
  /** This is the revision that the edits were made over, or that the last save gave. */
  const base = useRef(draft?.revision);
  const lastSave = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    if (!isDirty) base.current = Math.max(base.current ?? 1, draft?.revision ?? 1);
  }, [isDirty, draft?.revision]);

  async function send(draft_id: string): Promise<AgentDraft> {
    const { queryKey } = draftQuery(draft_id);
    try {
      const reply = await api.updateDraft({ draft_id, draft: unsaved, base_revision: base.current });
      base.current = reply.revision;
      queryClient.setQueryData(queryKey, reply);
      setStale(false);
      return reply;
    } catch (error) {
      setStale(hasCode(error, 'revision_stale'));
      throw error;
    } finally {
      // The reply may be older than a change of the Builder's that was read meanwhile.
      void queryClient.invalidateQueries({ queryKey });
    }
  }
  /** Saves take turns, since each one's base is the revision that the one before it made. */
  function save(): Promise<AgentDraft | undefined> {
    if (!draft || Object.keys(unsaved).length === 0) return Promise.resolve(undefined);
    const saving = lastSave.current.then(() => send(draft.id));
    lastSave.current = saving.catch(() => undefined);
    return saving;
  }
  // What the server has trimmed is kept as typed, or a space would vanish from under the cursor.
  const saveTyped = () =>
    void save().then(
      (reply) => reset(reply?.draft ?? saved),
      (error: Error) => hasCode(error, 'revision_stale') || toast(messageOf(error), 'danger'),
    );
  const onPause = useEffectEvent(() => draft && saveTyped());
  const typed = JSON.stringify(unsaved);
  useEffect(() => {
    const timer = setTimeout(() => onPause(), SAVE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [typed, draft?.id]);
  return {
    async save() {
      if (await save()) reset(unsaved);
    },
    theirs: isStale ? Object.keys(unsaved).map((field) => saved[field as keyof DraftFields]) : [],
    keepMine() {
      base.current = draft?.revision;
      saveTyped();
    },
    takeTheirs() {
      reset(unsaved);
      setStale(false);
    },
  };
}
