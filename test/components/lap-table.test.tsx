import { screen, waitFor } from '@testing-library/react';
import { expect, test, vi } from 'vitest';
import { VehicleAnalysis } from '../../src/analysis/vehicle-analysis';
import { renderApp } from '../support/render-app';

test('the lap table shows no out lap while the loaded samples are being searched for laps', async () => {
  const isDetectingLaps = vi.spyOn(VehicleAnalysis.prototype, 'isDetectingLaps', 'get').mockReturnValue(true);
  const { frameLoop } = renderApp({
    signals: { lap: () => 0 },
    panels: [{ kind: 'laps', signals: [] }],
    layout: { laps: { source: { kind: 'counter', signal: 'lap' } } },
  });
  const table = await screen.findByRole('table', { name: 'Laps of kestrel' });
  const expectCurrentLap = (text) =>
    waitFor(() => {
      frameLoop.requestRedraw();
      expect(table.querySelector('.lap-running').textContent).toBe(text);
    });
  await expectCurrentLap('––finding laps');
  isDetectingLaps.mockRestore();
  await expectCurrentLap('Out–running');
});
