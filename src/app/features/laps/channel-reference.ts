import { useEffect } from 'react';
import { useLapResults, useLapSettings } from '../../analysis-runner/use-analysis-results';
import { useActiveSession } from '../../session/session-manager';
import { useComparedLaps } from './compared-laps';
import { BEST_LAP_KEY } from './reference-store';
import { listReferenceLaps, PREVIOUS_LAP_KEY, usePinnedLaps } from './references';

/** While it is mounted, the lap channels compare with the selected reference instead of the best earlier lap. */
export default function ChannelReference() {
  const { analysisRunner } = useActiveSession();
  const allResults = useLapResults('all');
  const pins = usePinnedLaps();
  const comparedLaps = useComparedLaps();
  // A change of the distance source changes the reference's trace, and so must cause a render.
  useLapSettings();
  useEffect(() => {
    for (const results of allResults) {
      const otherResults = allResults.filter((other) => other !== results);
      const reference = listReferenceLaps(results, undefined, otherResults, pins, comparedLaps).find(
        ({ key }) => key === pins.selectedKey && key !== BEST_LAP_KEY,
      );
      const lapReference = reference?.key === PREVIOUS_LAP_KEY ? 'previous' : (reference?.getTrace([]) ?? 'best');
      analysisRunner?.setLapReference(results.vehicle.id, lapReference);
    }
  });
  useEffect(() => () => analysisRunner?.setLapReference(undefined, 'best'), [analysisRunner]);
  return null;
}
