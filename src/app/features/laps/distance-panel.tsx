import { type ComponentType, useMemo } from 'react';
import { useStore } from 'zustand';
import type { LapSettings } from '../../../analysis/definitions';
import { getDistanceSource } from '../../../analysis/laps/settings';
import { useLapResults, useLapSettings } from '../../analysis-runner/use-analysis-results';
import type { Trace } from '../../rendering/traces/traces';
import type { AnalysisResults } from '../../session/analysis';
import { useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import type { Panel } from '../../workspace/schema';
import { LapSettingsPrompt, NO_LAPS_MESSAGE } from './settings-button';

export interface DistancePanelProps {
  results: AnalysisResults;
  settings: LapSettings;
  traces: readonly Trace[];
}

/** Renders `View` for one of the panel's vehicles, or says what is needed to compare its laps by distance. */
export function DistancePanel({
  panel,
  traces,
  maxTraces,
  View,
}: {
  panel: Panel;
  traces: readonly Trace[];
  maxTraces: number;
  View: ComponentType<DistancePanelProps>;
}) {
  const allResults = useLapResults(panel.vehicles);
  const settings = useLapSettings();
  const session = useActiveSession();
  const selectedId = useStore(session.vehicleSelection, getSelectedVehicle);
  const results = allResults.find(({ vehicle }) => vehicle.id === selectedId) ?? allResults[0];
  const id = results?.vehicle.id;
  const vehicleTraces = useMemo(
    () => traces.filter(({ vehicle }) => vehicle.id === id).slice(0, maxTraces),
    [traces, id, maxTraces],
  );
  if (!settings) return <LapSettingsPrompt>{NO_LAPS_MESSAGE}</LapSettingsPrompt>;
  if (!getDistanceSource(settings))
    return (
      <LapSettingsPrompt>Laps are compared by distance. Choose a speed, distance or GPS signal.</LapSettingsPrompt>
    );
  return results ? (
    <View key={`${session.id} ${id}`} results={results} settings={settings} traces={vehicleTraces} />
  ) : (
    <p className="empty">No data</p>
  );
}
