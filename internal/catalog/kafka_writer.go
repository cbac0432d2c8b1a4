package catalog

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

func checkKafka(o options.KafkaWriter) error {
	if o.DeleteWhen != "" && o.Key == "" {
		return &OptionError{"deleteWhen", "needs a key, which says what is deleted"}
	}
	return nil
}
