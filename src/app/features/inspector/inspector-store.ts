import { createStore } from 'zustand/vanilla';
import type { ClientTotals, InjectedFault } from '../../../client/types';
import type { LiveSource } from '../../sources/live/live-source';
import { useDisplay } from '../../ui/display-store';
import { createServiceContext } from '../../ui/service-context';
import { ConnectionRates } from './rates';

interface InspectorState {
  isReplayEnabled: boolean;
  /** The active injected fault. Its `durationUs` is the time remaining. */
  fault: InjectedFault | undefined;
  totals: ClientTotals | undefined;
}

/** The inspector's state. It collects rates and totals from page load, whether or not the drawer is open. */
export class InspectorStore {
  readonly store = createStore<InspectorState>(() => ({
    isReplayEnabled: true,
    fault: undefined,
    totals: undefined,
  }));
  readonly rates = new ConnectionRates();

  constructor(private readonly source: LiveSource) {
    source.statuses.subscribe((status) => {
      this.rates.recordStatus(status);
      this.store.setState({ fault: status.fault, totals: status.totals });
    });
  }

  readonly setReplayEnabled = (isReplayEnabled: boolean): void => {
    this.store.setState({ isReplayEnabled });
    void this.source.client.setReplay(isReplayEnabled);
  };

  setFault(fault: InjectedFault | undefined): void {
    void this.source.client.setFault(fault);
  }
}

export const [provideInspector, useInspector] = createServiceContext<InspectorStore>('InspectorStore');

export function useToggleInspector(): () => void {
  const display = useDisplay();
  return () => display.setState(({ isDrawerOpen }) => ({ isDrawerOpen: !isDrawerOpen }));
}
