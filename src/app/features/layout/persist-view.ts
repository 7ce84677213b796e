/** Restores the current page, the selected vehicle and the window after a reload of this tab. */

import * as v from 'valibot';
import type { AppServices } from '../../extension-api/feature';
import { getFragmentParams } from '../../session/url-params';
import { StorageItem } from '../../storage/storage-item';

/** The values that the URL had when the tab last loaded. The keys are part of the format and must not change. */
const StoredAddressSchema = v.object({
  page: v.nullable(v.string()),
  selected: v.nullable(v.string()),
  window: v.nullable(v.string()),
});

/** A value in the URL overrides the stored one only if it is new to this tab, so a reload keeps later changes. */
export function persistView({ workspace, sessions, urlParams }: AppServices): void {
  const { view, vehicleSelection } = sessions.live;
  const addressItem = new StorageItem('pitwall.address.v1', StoredAddressSchema, 'sessionStorage');
  const pageIdItem = new StorageItem('pitwall.page.v1', v.string(), 'sessionStorage');
  const selectedItem = new StorageItem('pitwall.selected.v1', v.string(), 'sessionStorage');
  const windowItem = new StorageItem('pitwall.window.v1', v.number(), 'sessionStorage');
  const address = {
    page: getFragmentParams().get('page'),
    selected: urlParams.selected ?? null,
    window: new URLSearchParams(location.search).get('window'),
  };
  const previousAddress = addressItem.read();
  const isNew = (name: keyof typeof address) => address[name] !== null && address[name] !== previousAddress?.[name];
  const resolveValue = <T>(name: keyof typeof address, item: StorageItem<T>, urlValue: T | undefined) => {
    if (urlValue === undefined || !isNew(name)) return item.read() ?? urlValue;
    item.write(urlValue);
    return urlValue;
  };

  const pageId = resolveValue('page', pageIdItem, address.page ?? undefined);
  if (pageId !== undefined) workspace.setState({ pageId });
  vehicleSelection.setState({ selected: resolveValue('selected', selectedItem, urlParams.selected) });
  const windowUs = resolveValue('window', windowItem, urlParams.windowUs)!;
  if (windowUs !== urlParams.windowUs) view.setWindow(windowUs);
  addressItem.write(address);

  workspace.subscribe((state, previous) => state.pageId === previous.pageId || pageIdItem.write(state.pageId));
  vehicleSelection.subscribe(
    ({ selected }, previous) => selected === previous.selected || selectedItem.write(selected ?? ''),
  );
  view.subscribe((state, previous) => state.windowUs === previous.windowUs || windowItem.write(state.windowUs));
  window.addEventListener('hashchange', () => {
    const linkedPageId = getFragmentParams().get('page');
    if (linkedPageId !== null) workspace.setState({ pageId: linkedPageId });
  });
}
