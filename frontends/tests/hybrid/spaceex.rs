//! SpaceEx's components and configurations.

use polytick_frontends::{Diagnostics, Model};

use crate::common::{errors, table};
use crate::support::{load_files, play, request};

pub const LAMPS: &str = r#"<?xml version="1.0" encoding="iso-8859-1"?>
<sspaceex xmlns="http://www-verimag.imag.fr/xml-namespaces/sspaceex" version="0.2" math="SpaceEx">
  <component id="lamp">
    <note>Warms up, and is switched off with the others.</note>
    <param name="heat" type="real" local="true" d1="1" d2="1" dynamics="any" />
    <param name="rate" type="real" local="false" dynamics="const" />
    <param name="used" type="real" local="false" dynamics="any" />
    <param name="cut" type="label" local="false" />
    <location id="1" name="lit" x="1.0" y="2.0">
      <invariant>0 &lt;= heat &lt;= 6 &amp; </invariant>
      <flow>heat' == rate <!-- per hour --> &amp;&amp; used' == 0</flow>
    </location>
    <location id="2" name="dark"><flow>false</flow></location>
    <transition source="1" target="2">
      <label>cut</label>
      <guard>heat &gt;= 1 || used != 0</guard>
      <assignment>heat := 0 &amp; used' &gt;= heat</assignment>
    </transition>
    <transition source="2" target="1"><assignment>used = used + 1</assignment></transition>
  </component>
  <component id="pair">
    <param name="k" type="real" local="false" dynamics="const" />
    <param name="used" type="real" local="false" dynamics="any" />
    <param name="cut" type="label" local="true" />
    <bind component="lamp" as="a"><map key="rate">k</map><map key="used">used</map><map key="cut">cut</map></bind>
    <bind component="lamp" as="b"><map key="rate">1/2</map><map key="used">used</map><map key="cut">cut</map></bind>
  </component>
  <component id="house">
    <param name="k" type="real" local="false" dynamics="const" />
    <param name="used" type="real" local="false" dynamics="any" />
    <bind component="pair" as="hall"><map key="k">k</map><map key="used">used</map></bind>
  </component>
</sspaceex>"#;
pub const CONFIG: &str = r#"# the question
system = house # bare
initially = "loc(hall.a)==lit & a.heat==0 & hall.b.heat==0 &
   used==0 & k==2"
forbidden = "loc(b) != lit & used > 2*k | used < 0"
output-file =
iter-max = -1
"#;

fn load(xml: &str, config: &str, options: &str) -> Result<Model, Diagnostics> {
    load_files(&[("m.xml", xml.as_bytes()), ("m.cfg", config.as_bytes())], &request(options))
}

/// Loads the lamps with `old -> new` applied to both files.
fn edited(edit: &str) -> Result<Model, Diagnostics> {
    let (old, new) = edit.split_once(" -> ").unwrap();
    load(&LAMPS.replace(old, new), &CONFIG.replace(old, new), "")
}

const WARM: &str = "; wait 2 hall.a.heat=2 hall.b.heat=1/2";

/// The test's runs name a rendezvous as its transitions do.
fn play_lamps(mut loaded: Result<Model, Diagnostics>, run: &str) -> String {
    for meeting in loaded.iter_mut().flat_map(|model| &mut model.system.rendezvous) {
        assert_eq!(std::mem::replace(&mut meeting.name, "cut".into()), "hall.cut");
    }
    play(&loaded, &run.replace("WARM", WARM))
}

#[test]
fn networks_nest_and_writes_conjoin() {
    table(
        "WARM ==> k=2 used=0 hall.a.heat=4 @lit hall.b.heat=1 @lit
         hall.b.loc=1 ==> k=2 used=0 hall.a.heat=0 @lit hall.b.heat=0 @dark
         ; cut ==> no cut
         WARM; cut used=3 ==> no cut used=3
         WARM; cut used=4 ==> k=2 used=4 hall.a.heat=0 @dark hall.b.heat=0 @dark
         WARM; cut used=4; wait 1 ==> no wait 1
         WARM; cut used=4; to_lit ==> k=2 used=5 hall.a.heat=0 @lit hall.b.heat=0 @dark !forbidden",
        |run| play_lamps(load(LAMPS, CONFIG, ""), run),
    );
}

#[test]
fn two_assignments_of_one_variable_must_agree() {
    let assigning = || edited("used' &gt;= heat -> used := heat");
    assert_eq!(play_lamps(assigning(), "WARM; cut used=4"), "no cut used=4");
    let equal = load(&LAMPS.replace("used' &gt;= heat", "used := heat"), CONFIG, "set k=0.5");
    assert!(
        play_lamps(equal, "; wait 2 hall.a.heat=1/2 hall.b.heat=1/2; cut used=1").starts_with("k=1/2 used=1")
    );
}

#[test]
fn an_urgent_transition_waits_for_its_partners() {
    let urgent = || edited(r#"target="2"> -> target="2" asap="true">"#);
    assert!(play_lamps(urgent(), "WARM").starts_with("k=2"));
    assert!(play_lamps(urgent(), "WARM; wait 0.1 hall.a.heat=2 hall.b.heat=1/2").starts_with("no wait 0.1"));
}

#[test]
fn a_constant_is_symbolic_unless_it_is_fixed() {
    let xml = LAMPS.replace("heat' == rate", "heat' == 1");
    assert!(play(&load(&xml, CONFIG, "any k"), "k=9").starts_with("k=9"));
    let ranged = load(&xml, &CONFIG.replace("k==2", "1 <= k <= 3"), "invariant loc(a)==dark");
    assert_eq!(play(&ranged, "k=9"), "no start");
    assert!(play(&ranged, "k=3").ends_with("!invariant"));
}

#[test]
fn the_declared_encoding_is_honoured() {
    let (xml, config) = (LAMPS.replace("dark", "éteint"), CONFIG.replace("!= lit", "== éteint"));
    let latin: Vec<u8> = xml.chars().map(|c| c as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let read = |bytes: &[u8]| load_files(&[("m.xml", bytes), ("m.cfg", config.as_bytes())], &request(""));
    for bytes in [&latin, &wide, xml.replace("iso-8859-1", "UTF-8").as_bytes()] {
        assert!(play(&read(bytes), "hall.b.loc=1").ends_with("@éteint"));
    }
    let undeclared = &latin[latin.iter().position(|byte| *byte == b'\n').unwrap()..];
    assert!(
        errors(read(undeclared)).ends_with("it is not valid UTF-8; declare the encoding that it is saved in")
    );
}

#[test]
fn a_model_needs_its_configuration() {
    assert!(errors(load_files(&[("m.xml", LAMPS.as_bytes())], &request(""))).ends_with("so give `--config`"));
}

#[test]
fn mistakes_are_named_where_they_stand() {
    table(
        r#"used' == 0 -> used' &lt;= heat ==> the flow `used' <= heat` is affine: it reads the variable `hall.a.heat`, and rates need constant bounds @ used' &lt;= heat
        used' == 0 -> used' == heat^2 ==> the flow `used' == heat^2` is not linear @ used' == heat^2
        || used -> ||⏎usde ==> unknown variable `usde`; did you mean `used`? @ usde
        local="true" d1 -> locl="true" d1 ==> unknown attribute `locl`; did you mean `local`? @ locl="true"
        d1="1" -> d1="3" ==> `d1` must be `1` @ d1="3"
        <label>cut</label> -> <lable/> ==> unknown element `lable`; did you mean `label`? @ <lable/>
        <label>cut -> <label>cit ==> unknown label `cit`; did you mean `cut`? @ <label>cit</label>
        target="1" -> target="77" ==> unknown location id `77` @ target="77"
        <map key="k">k</map><map key="used">used</map></bind> -> </bind> ==> this `bind` has no `map` for `k` @ <bind component="pair" as="hall"></bind>
        <map key="rate">k -> <map key="rate">cut ==> only one of `rate` and `cut` is a label @ <map key="rate">cut</map>
        component="pair" as="hall"><map key="k">k</map><map key="used">used</map> -> component="house" as="h"> ==> the components bind each other: house -> house @ component="house"
        system = house -> system = hause ==> unknown component `hause`; did you mean `house`? @ hause
        a.heat==0 -> heat==0 ==> `heat` could be `hall.a.heat` or `hall.b.heat` @ heat
        != lit -> == drak ==> unknown location `drak`; did you mean `dark`? @ drak
        forbidden = -> forbiden = ==> unknown setting `forbiden`; did you mean `forbidden`? @ forbiden"#,
        |edit| errors(edited(edit)),
    );
    assert!(errors(edited("</guard> -> </gard>")).starts_with("this is not well-formed XML"));
}
