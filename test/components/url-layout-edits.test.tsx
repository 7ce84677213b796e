import { act } from '@testing-library/react';
import { expect, test } from 'vitest';
import { renderApp } from '../support/render-app';

const isUnloadPrevented = () => !window.dispatchEvent(new Event('beforeunload', { cancelable: true }));

test('closing the tab asks only while a layout from the address has edits that are not kept', () => {
  const { workspace } = renderApp({
    query: 'vehicle=kestrel&plot=speed',
    signals: { speed: () => 30, rpm: () => 900 },
  });
  // `renderApp` sets its page by an edit.
  sessionStorage.clear();
  expect(isUnloadPrevented()).toBe(false);
  act(() => void workspace.plotSignals(['rpm']));
  expect(isUnloadPrevented()).toBe(true);
  const { layout, transientLayout } = workspace.getState();
  act(() => transientLayout.switchToSaved(() => layout));
  expect(isUnloadPrevented()).toBe(false);
});
