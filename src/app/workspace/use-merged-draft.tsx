import { type ReactNode, useState } from 'react';
import { isEqual } from '../../util/equality';
import { mergeFields } from './merge';
import { useWorkspace } from './workspace';

/**
 * The state of a form that edits a part of the layout. Others' changes to `saved` are merged into the draft, so that
 * saving it does not revert them. The draft stays as it is if `saved` becomes undefined. Render the third result: it is a
 * warning once someone else has set a field that the draft also changes.
 */
export function useMergedDraft<Draft extends object>(
  blank: Draft,
  saved: Partial<Draft> | undefined,
): [draft: Draft, setDraft: (draft: Draft) => void, warning: ReactNode] {
  const workspace = useWorkspace();
  const [state, setState] = useState({ saved, draft: { ...blank, ...saved }, hasConflict: false });
  if (saved && !isEqual(saved, state.saved)) {
    const [base, remote] = [state.saved, saved].map((fields) => ({ ...blank, ...fields })) as [Draft, Draft];
    const draft = mergeFields(base, state.draft, remote);
    const { layout, undoStack } = workspace.getState();
    const isOwnEdit = undoStack.at(-1)?.after === layout;
    const hasConflict = !isOwnEdit && (state.hasConflict || !isEqual(draft, mergeFields(base, remote, state.draft)));
    setState({ saved, draft, hasConflict });
  }
  const warning = state.hasConflict && (
    <p className="error" role="alert">
      Someone else has just changed a setting that you changed. Saving replaces their value.
    </p>
  );
  return [state.draft, (draft) => setState((current) => ({ ...current, draft })), warning];
}
