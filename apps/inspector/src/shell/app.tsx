import { Component, type ReactNode } from "react";
import { changeToken, needsToken, token } from "../data/client.ts";
import icon from "../icon.svg";
import { Overview } from "../overview/page.tsx";
import { SessionPage } from "../sessions/page.tsx";
import { Empty } from "../ui/states.tsx";
import { useRoute } from "./route.ts";
import { ThemeSwitch } from "./theme.tsx";
import { TokenForm } from "./token-form.tsx";

/** A fault in one view leaves the way to the others open. */
class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };
  static getDerivedStateFromError = (): { failed: boolean } => ({ failed: true });
  private readonly reset = (): void => this.setState({ failed: false });
  override componentDidMount(): void {
    addEventListener("hashchange", this.reset);
  }
  override componentWillUnmount(): void {
    removeEventListener("hashchange", this.reset);
  }
  override render(): ReactNode {
    if (!this.state.failed) return this.props.children;
    return <Empty title="This view could not be drawn">The browser's console has the cause.</Empty>;
  }
}

function Page(): ReactNode {
  const { view, params } = useRoute();
  if (needsToken.use()) return <TokenForm />;
  return view && params.session ? <SessionPage key={params.session} id={params.session} view={view} /> : <Overview />;
}

export function App(): ReactNode {
  const [secret, asking] = [token.use(), needsToken.use()];
  return (
    <>
      <header className="top">
        <span className="brand">
          <img src={icon} alt="" width={16} height={16} />
          runledger
        </span>
        <a href="#/">Sessions</a>
        <span className="grow" />
        {secret && !asking && (
          <button type="button" className="quiet" onClick={() => changeToken("")}>
            Forget token
          </button>
        )}
        <ThemeSwitch />
      </header>
      <main>
        <Boundary key={secret}>
          <Page />
        </Boundary>
      </main>
    </>
  );
}
