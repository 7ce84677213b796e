import { useState } from 'react';
import type { RunChanges } from '../../../protocol/history';
import { useUnsavedWork } from '../../ui/dialog-guard';

/** The unsaved changes to one run's details. */
export interface RunDraft {
  changes: RunChanges | undefined;
  setChanges(changes: RunChanges | undefined): void;
}

/**
 * Returns a function that gets a run's draft. Drafts last as long as the calling component, so a form that is collapsed
 * or filtered out keeps its text. The enclosing `Modal` asks before it discards any.
 */
export function useRunDrafts(): (runId: string) => RunDraft {
  const [changesByRunId, setChangesByRunId] = useState<Record<string, RunChanges | undefined>>({});
  useUnsavedWork(
    Object.values(changesByRunId).some(Boolean) ? 'The changes to the details have not been saved.' : undefined,
  );
  return (runId) => ({
    changes: changesByRunId[runId],
    setChanges: (changes) => setChangesByRunId((current) => ({ ...current, [runId]: changes })),
  });
}
