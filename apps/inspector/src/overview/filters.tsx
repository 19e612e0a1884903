import type { ReactNode } from "react";
import { change, useRoute } from "../shell/route.ts";
import { plain } from "../ui/text.tsx";

const FILTERS = ["prefix", "metadata", "from", "to", "model", "only"];
const ONLY = {
  "": "All sessions",
  waiting: "Needing approval",
  unknown: "With unknown outcomes",
  failures: "With failures",
};
const SORTS = {
  "": "Last active",
  started: "Last started",
  created: "Last added",
  tokens: "Most tokens",
  failures: "Most failures",
  id: "By id",
  model: "By model",
};

export function useIsFiltered(): boolean {
  const { params } = useRoute();
  return FILTERS.some((name) => params[name]);
}

/** It applies on Enter or on leaving the field, since half a filter would only empty the page. */
function Field({
  name,
  label,
  example,
  pattern,
}: {
  name: string;
  label: string;
  example: string;
  pattern?: string;
}): ReactNode {
  const value = useRoute().params[name] ?? "";
  const apply = (input: HTMLInputElement): void => {
    if (input.value !== value && input.reportValidity()) change({ [name]: input.value });
  };
  return (
    <label>
      <span className="muted">{label}</span>
      <input
        key={value}
        defaultValue={value}
        placeholder={example}
        title={`For example, ${example}`}
        pattern={pattern}
        onBlur={({ target }) => target.checkValidity() && apply(target)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && apply(currentTarget)}
      />
    </label>
  );
}

function Day({ name, label }: { name: string; label: string }): ReactNode {
  const value = useRoute().params[name] ?? "";
  return (
    <label>
      <span className="muted">{label}</span>
      <input type="date" value={value} max="9999-12-31" onChange={({ target }) => change({ [name]: target.value })} />
    </label>
  );
}

function Choice({ name, label, options }: { name: string; label: string; options: Record<string, string> }): ReactNode {
  const value = useRoute().params[name] ?? "";
  return (
    <select aria-label={label} value={value} onChange={({ target }) => change({ [name]: target.value })}>
      {Object.entries(options).map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** These apply to the whole page. */
export function Scope(): ReactNode {
  return (
    <div className="bar filters">
      <Day name="from" label="From" />
      <Day name="to" label="To" />
      <Field name="prefix" label="Id prefix" example="team/" />
      <Field name="metadata" label="Metadata" example="tenant=acme" pattern="[^=]+=.*" />
      {useIsFiltered() && (
        <button
          type="button"
          className="link"
          onClick={() => change(Object.fromEntries(FILTERS.map((name) => [name, undefined])))}
        >
          Clear filters
        </button>
      )}
    </div>
  );
}

/** These apply to the list. */
export function ListChoices(): ReactNode {
  const { model } = useRoute().params;
  return (
    <div className="bar">
      {model && <Choice name="model" label="Model" options={{ [model]: plain(model), "": "All models" }} />}
      <Choice name="only" label="Show" options={ONLY} />
      <Choice name="sort" label="Order" options={SORTS} />
    </div>
  );
}
