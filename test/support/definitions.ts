import { createPageDriver } from './page-driver';

/** Adds math channels, alarm rules or lap settings to the layout. */
export const setDefinitions = (page, definitions) => createPageDriver(page).updateLayout(definitions);

/** Runs a command from the palette. */
export async function runCommand(page, label) {
  await page.keyboard.press('ControlOrMeta+k');
  await page.getByRole('dialog').getByRole('combobox').fill(label);
  await page.getByRole('option', { name: label }).first().click();
}

/** Returns the text of each cell of a lap table's finished laps, oldest first. */
export function getLapRows(page) {
  return page
    .locator('.lap-table tbody tr:not(.lap-running)')
    .evaluateAll((rows) => rows.reverse().map((row) => Array.from(row.cells, (cell) => cell.textContent.trim())));
}
