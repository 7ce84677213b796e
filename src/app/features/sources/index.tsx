import type { ComponentType } from 'react';
import { useStore } from 'zustand';
import { defineFeature } from '../../extension-api/feature';
import { useLiveSession } from '../../session/session-manager';
import { lazy } from '../../ui/lazy';

/** Only a relay has sources, so a page on Mapache never loads `Component`. */
function restrictToRelay(Component: ComponentType): ComponentType {
  return function RelayOnly() {
    return useStore(useLiveSession().telemetry, (state) => state.hasCatalogue) && <Component />;
  };
}

const ProblemIndicator = restrictToRelay(lazy(() => import('./problem-indicator')));

export const sourcesFeature = defineFeature({
  id: 'sources',
  slots: {
    background: restrictToRelay(lazy(() => import('./description-refresher'))),
    toolbarStatus: ProblemIndicator,
    kioskStatus: ProblemIndicator,
    toolbarEnd: restrictToRelay(lazy(() => import('./sources-button'))),
    relayWelcome: lazy(() => import('./relay-welcome')),
  },
});
