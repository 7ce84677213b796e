import { Split } from 'lucide-react';
import { useState } from 'react';
import { useStore } from 'zustand';
import type { LapSettings } from '../../../../analysis/definitions';
import { getDistanceSource } from '../../../../analysis/laps/settings';
import { useLapResults, useLapSettings } from '../../../analysis-runner/use-analysis-results';
import type { MapOverlayProps } from '../../../extension-api/slots';
import { getCurrentPage, useWorkspace } from '../../../workspace/workspace';
import { useReferenceStore } from '../reference-store';
import { StartLineEditor } from '../start-line-editor';
import { TrackLayer } from './track-layer';
import './map-overlay.css';

function SectorOverlay({ settings, ...map }: MapOverlayProps & { settings: LapSettings }) {
  const { id } = map.latitude.vehicle;
  const [results] = useLapResults([id]);
  const [isEditing, setEditing] = useState(false);
  const showsSectors = useStore(useWorkspace(), (state) =>
    getCurrentPage(state).panels.some(({ kind }) => kind === 'sectors'),
  );
  const wereCarsShown = useStore(useReferenceStore().overlayCars, ({ wereShown }) => wereShown);
  if (!results) return null;
  return (
    <>
      {(showsSectors || isEditing || wereCarsShown) && (
        <TrackLayer
          key={id}
          {...map}
          results={results}
          settings={settings}
          showsSectors={showsSectors}
          isEditing={isEditing}
          onClose={() => setEditing(false)}
        />
      )}
      {!isEditing && (
        <div className="start-line-tools sector-tools" data-drawing={false}>
          <button type="button" className="button quiet" onClick={() => setEditing(true)}>
            <Split aria-hidden /> Sectors
          </button>
        </div>
      )}
    </>
  );
}

export default function LapMapOverlay(map: MapOverlayProps) {
  const settings = useLapSettings();
  return (
    <>
      {settings && getDistanceSource(settings) && <SectorOverlay {...map} settings={settings} />}
      <StartLineEditor {...map} />
    </>
  );
}
