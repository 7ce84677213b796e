import { useStore } from 'zustand';
import type { Run } from '../../../protocol/history';
import { createEntryStore } from '../../storage/entries';
import { useHistory } from './history-store';
import { applyUnsentEdits, type RunEditQueue } from './run-edit-queue';

const NO_EDITS: RunEditQueue['edits'] = createEntryStore();

/** Returns the queue of unsent edits, which exists whenever a server does, and a function that applies them to a run. */
export function useRunEdits() {
  const queue = useStore(useHistory(), ({ runEditQueue }) => runEditQueue);
  const edits = useStore(queue?.edits ?? NO_EDITS);
  return { queue, applyEdits: (run: Run) => applyUnsentEdits(run, edits) };
}
