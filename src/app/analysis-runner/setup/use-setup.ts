import { useEffect } from 'react';
import { useStore } from 'zustand';
import { requestSetup, type SessionSetup } from '../../session/analysis';
import { useActiveSession } from '../../session/session-manager';

/** Returns the active session's set-up notes, and has its runner load them. */
export function useSetup(): SessionSetup {
  const { analysis } = useActiveSession();
  useEffect(() => requestSetup(analysis), [analysis]);
  return useStore(analysis, ({ setup }) => setup) ?? {};
}
