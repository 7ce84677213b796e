import 'fake-indexeddb/auto';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withDatabase } from '../../src/app/features/recording/database';
import { NOW_US, openDialog, renderApp } from '../support/render-app';

const RECORDING = {
  id: 'one',
  server: 'http://garage.test',
  name: '',
  isKept: false,
  vehicles: ['kestrel'],
  samples: 1,
  fromUs: NOW_US,
  toUs: NOW_US,
  writtenAtMs: 0,
};

test.each([
  ['refuses', { persisted: async () => false, persist: async () => false }, true],
  ['cannot be asked', undefined, true],
  ['agrees', { persisted: async () => false, persist: async () => true }, false],
])(
  'Keep says whether the browser may still delete a recording, when the browser %s',
  async (_, storage, isWarningExpected) => {
    vi.stubGlobal('navigator', Object.create(navigator, { storage: { value: storage } }));
    onTestFinished(() => void vi.unstubAllGlobals());
    await withDatabase((database) => database.put('recordings', RECORDING));
    const dialog = await openDialog(renderApp(), 'Runs and logs');
    const checkbox = await dialog.findByRole('checkbox', { name: 'Keep' });
    expect(dialog.queryByText(/this browser still may/)).toBeNull();
    await withDatabase((database) => database.put('recordings', { ...RECORDING, name: 'Stint', vehicles: ['falcon'] }));
    await userEvent.click(checkbox);
    await dialog.findByText('falcon');
    expect(dialog.queryByText(/this browser still may/) !== null).toBe(isWarningExpected);
  },
);
