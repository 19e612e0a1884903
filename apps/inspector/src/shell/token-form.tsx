import { type ReactNode, useState } from "react";
import { changeToken, token } from "../data/client.ts";
import { Title } from "../ui/title.tsx";

const focus = (input: HTMLInputElement | null): void => input?.focus();

export function TokenForm(): ReactNode {
  const [secret, setSecret] = useState("");
  return (
    <form
      className="card token"
      onSubmit={(event) => {
        event.preventDefault();
        changeToken(secret.trim());
      }}
    >
      <Title text="This server needs a token" />
      <p className="muted">
        Open the link that <code>runledger serve</code> printed, or enter a token. It is kept in this tab until you
        close it.
      </p>
      {token.get() && (
        <p role="alert" className="note bad">
          The server did not accept that token.
        </p>
      )}
      <label htmlFor="token">Token</label>
      <input
        id="token"
        ref={focus}
        type="password"
        autoComplete="off"
        required
        pattern="\s*[!-~]+\s*"
        title="A token is printable ASCII, with no spaces"
        value={secret}
        onChange={(event) => setSecret(event.target.value)}
      />
      <button type="submit" className="primary">
        Continue
      </button>
    </form>
  );
}
