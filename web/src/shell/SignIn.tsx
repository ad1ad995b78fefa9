import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { ApiError, send } from "../api/client";
import { setConnection } from "../api/connection";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Field } from "../ui/Field";
import { ErrorNote } from "../ui/states";
import logo from "./logo.svg";
import styles from "./SignIn.module.css";

const cameByUsedLink = new URLSearchParams(location.search).get("link") === "used";

async function logIn(token: string): Promise<void> {
  // Anything else could not go in a header.
  if (!/^[ -~]+$/.test(token)) throw new ApiError(401, "a token is one line of ASCII. Copy it again.");
  await send(new Request("/login", { method: "POST", headers: { Authorization: `Bearer ${token}` } }));
}

export function SignIn() {
  const [token, setToken] = useState("");
  const signIn = useMutation({ mutationFn: logIn, onSuccess: () => setConnection("connected") });
  return (
    <main className={styles.ground}>
      <form
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate(token.trim());
        }}
      >
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Stepwell</h1>
        <p className="soft">
          Open the link that <code>stepwell serve</code> printed, or give the API token.
        </p>
        {cameByUsedLink && <Callout tone="warn">That link is wrong or has been used. It works once.</Callout>}
        <Field
          label="API token"
          hint={
            <>
              It is in <code>.stepwell/api-token</code>, unless the server has <code>STEPWELL_API_TOKEN</code>.
            </>
          }
        >
          <input
            type="password"
            autoComplete="off"
            required
            autoFocus
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </Field>
        <ErrorNote error={signIn.error} />
        <Button type="submit" variant="primary" isBusy={signIn.isPending}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
