import { cleanup, render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { useState } from 'react';
import { afterEach, expect, test } from 'vitest';
import { NumberField, PatternsField } from '../../src/app/ui/fields';

afterEach(cleanup);

function Form({ Field, initial }) {
  const [value, setValue] = useState(initial);
  return (
    <>
      <Field label="Field" value={value} onChange={setValue} />
      <output>{JSON.stringify(value)}</output>
    </>
  );
}

test('shows the error of an invalid pattern while typing, and reports only valid lists', async () => {
  render(<Form Field={PatternsField} initial={[]} />);
  await userEvent.type(screen.getByLabelText('Field'), 'speed, cell_[[0-9');
  expect(screen.getByRole('alert').textContent).toContain('In “cell_[0-9”, a [ has no closing ]');
  expect(screen.getByRole('status').textContent).toBe('[]');
  await userEvent.type(screen.getByLabelText('Field'), ']');
  expect(screen.queryByRole('alert')).toBeNull();
  expect(screen.getByRole('status').textContent).toBe('["speed","cell_[0-9]"]');
});

test('accepts a decimal comma, and rejects a comma that may be a thousands separator', async () => {
  render(<Form Field={NumberField} initial={undefined} />);
  await userEvent.type(screen.getByLabelText('Field'), '1,25');
  expect(screen.getByRole('status').textContent).toBe('1.25');
  await userEvent.type(screen.getByLabelText('Field'), '0');
  expect(screen.getByRole('alert').textContent).toContain('a decimal or a thousands separator');
});
