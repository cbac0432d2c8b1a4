package main

// field has values that rows choose from. An empty one is null.
type field struct {
	name, kind string
	values     []string
}

// shape has the fields that follow each record's id.
type shape struct {
	name   string
	fields []field
}

var (
	moments = []string{"2026-01-09T07:15:02Z", "2026-06-21T18:40:59Z", "2026-11-30T23:05:31Z"}
	truths  = []string{"true", "false"}
)

var shapes = []shape{
	{"narrow", []field{
		{"day", "date", []string{"2026-12-30"}},
		{"price", "decimal", []string{"19.90"}},
		{"note", "string", []string{"delivered to the second dock at the Köln warehouse"}},
	}},
	{"wide", []field{
		{"code", "string", []string{"T-9E3779B97F", "T-3C6EF372FE", "T-DAA66D2C7D"}},
		{"opened_at", "timestamp", moments},
		{"updated_at", "timestamp", moments},
		{"closed_at", "timestamp", append(moments, "")},
		{"due_on", "date", []string{"2026-02-14", "2026-10-01", ""}},
		{"customer", "int", []string{"481516234201", "7305912", "90210"}},
		{"agent", "int", []string{"7", "312", ""}},
		{"email", "string", []string{"ada.okafor@example.com", "jose@example.org"}},
		{"contact", "string", []string{"Lindqvist, Märta", `Tom "Red" Hale`, "山田 花子", "José Peña"}},
		{"country", "string", []string{"DE", "JP", "US"}},
		{"city", "string", []string{"Köln", "Portland, OR", ""}},
		{"channel", "string", []string{"mail", "phone", "web form"}},
		{"priority", "int", []string{"1", "4", "10"}},
		{"urgent", "bool", truths},
		{"answered", "bool", truths},
		{"satisfied", "bool", append(truths, "")},
		{"latitude", "float", []string{"50.937531", "-33.868819", "6.524379"}},
		{"longitude", "float", []string{"6.960279", "151.209295", "-122.678385"}},
		{"score", "float", []string{"0.8125", "1.5e-3", ""}},
		{"refund", "decimal", []string{"1249.00", "7.95", ""}},
		{"replies", "int", []string{"0", "3", "27"}},
		{"subject", "string", []string{"Please send the invoice again.", "Nuts & bolts are missing"}},
		{"body", "string", []string{
			"The parcel came two days late, and wet.\nThe label says \"fragile\" on every side.\nI called on Monday, Tuesday and Friday.\n" +
				"Nobody was at the second dock, so the driver left it in the rain.",
			"Die Rückerstattung über 40 € fehlt noch.\nBitte überweisen Sie sie bis Ende des Monats auf das bekannte Konto.",
			"La pantalla se apagó después de una hora.\nEl registro C:\\Temp\\error.log dice <sin señal>.\nYa probé con otro cable, y con otro " +
				"enchufe.\nLa compré en marzo, así que todavía tiene garantía.\nGracias de antemano.",
		}},
		{"resolution", "string", []string{"We sent a new one by courier.\nThe old one may be kept.", "Refunded.", ""}},
	}},
}
