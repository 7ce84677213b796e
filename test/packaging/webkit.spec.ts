import { test } from '../support/page';
import { launchWebKit } from '../support/webkit';
import { checkMainJob } from './main-job';

test('in WebKit, a wildcard is drawn over the full window, and a reconnect loses no sample', async ({
  site,
  sendSignal,
  mapache,
  addCleanup,
}) => {
  await checkMainJob(await launchWebKit(addCleanup), { site, sendSignal, mapache });
});
